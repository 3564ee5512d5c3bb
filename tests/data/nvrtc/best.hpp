#pragma once

#ifdef NEVER_DEFINED
#include "row_max.cuh"
#endif

namespace own {

template <typename T>
static bool beats(T a, T b) {
  return a > b;
}

template <typename T>
class Best {
public:
  explicit Best(T first) : value(first) {}
  void operator()(T next) { value = beats(next, value) ? next : value; }
  T value;
};

inline int threads() { return 1; }

} // namespace own
