// The combine step of a min/max reduction that is right about NaN, ties and idle threads. It
// depends on nothing else here. For min, negate each element as it is read, and the result.
#pragma once

#include <cmath>
#include <cstdint>

namespace builtin {

template <typename Number>
__device__ bool is_number(Number x) {
  return x >= -INFINITY;
}

// An order says whether `x` takes the place of an earlier `best`, and what loses to all else.
// `!(x <= best)` is one instruction, as `x > best` is, and is also true where either is a NaN.
// Use & and |: with && and ||, nvcc 13 takes twice the instructions for each element.

// The first NaN wins, and otherwise the first of the highest.
struct Propagate {
  static constexpr float lowest = -INFINITY;
  template <typename Number>
  static __device__ bool beats(Number x, Number best) {
    return !(x <= best) & is_number(best);
  }
};

// The first of the highest wins, and the first NaN only if there is nothing else.
struct Skip {
  static constexpr float lowest = NAN;
  template <typename Number>
  static __device__ bool beats(Number x, Number best) {
    return !(x <= best) & is_number(x);
  }
};

template <typename Number>
struct Candidate {
  Number value;
  int64_t index;
};

// For a thread that has seen no element. It ties with the lowest, and loses that by its index.
constexpr int64_t no_index = INT64_MAX;
template <typename Order, typename Number>
__device__ Candidate<Number> nobody() {
  return {Order::lowest, no_index};
}

// Commutative and associative, so any tree gives the same answer.
template <typename Order, typename Number>
__device__ Candidate<Number> combine(Candidate<Number> a, Candidate<Number> b) {
  const bool a_beats = Order::beats(a.value, b.value), b_beats = Order::beats(b.value, a.value);
  return b_beats | (!a_beats & (b.index < a.index)) ? b : a;
}

// Cheaper, for the elements that one thread reads in ascending order: no tie needs breaking, and
// a count of 32 bits stands for the index. It starts at the thread's first element, so a thread
// that has none must use nobody().
template <typename Order, typename Number>
struct Running {
  Number value = Order::lowest;
  int step = 0;

  __device__ void take(Number x, int at) {
    const bool wins = Order::beats(x, value);
    value = wins ? x : value;
    step = wins ? at : step;
  }
};

} // namespace builtin
