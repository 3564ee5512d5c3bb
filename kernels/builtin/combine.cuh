// The combine step of a min/max reduction that is right about NaN, ties and idle threads.
#pragma once

#include <cstdint>

namespace builtin {

// The best element so far. For min, `value` is the element negated, so that higher always wins.
template <typename Number>
struct Candidate {
  Number value;
  int64_t index; // negative for a thread that has seen no element: no number can stand for that
};

template <typename Number>
__device__ Candidate<Number> nobody() {
  return {0, -1};
}

// Commutative and associative, so any tree gives the same answer: the first NaN (or, with
// `skip_nan`, the first NaN only if there is nothing else), and otherwise the first of the highest.
template <typename Number>
__device__ Candidate<Number> combine(Candidate<Number> a, Candidate<Number> b, bool skip_nan) {
  if (a.index < 0)
    return b;
  if (b.index < 0)
    return a;
  bool a_is_nan = a.value != a.value;
  bool b_is_nan = b.value != b.value;
  if (a_is_nan != b_is_nan)
    return a_is_nan == skip_nan ? b : a;
  if (a.value > b.value)
    return a;
  if (b.value > a.value)
    return b;
  return a.index < b.index ? a : b;
}

} // namespace builtin
