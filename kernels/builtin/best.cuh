// The best of some elements, for floats and integers alike: the first NaN, or else the first of the
// highest or of the lowest.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace builtin {

// The type in which elements are compared and shuffled.
template <typename T>
using Wide =
    std::conditional_t<sizeof(T) >= 4, T, std::conditional_t<std::is_integral_v<T>, int, float>>;

template <typename W>
__device__ bool is_nan(W x) {
  if constexpr (std::is_integral_v<W>)
    return false;
  else
    return !(x >= -INFINITY);
}

template <typename W>
__device__ bool outdoes(W x, W best, bool is_max) {
  return !is_nan(best) && (is_nan(x) || (is_max ? x > best : x < best));
}

// It has no identity to get wrong: an index of -1 is nobody.
template <typename W>
struct Best {
  W value;
  int64_t index;
};

template <typename W>
__device__ Best<W> better(Best<W> a, Best<W> b, bool is_max) {
  if (a.index < 0 || b.index < 0)
    return a.index < 0 ? b : a;
  return outdoes(b.value, a.value, is_max) ||
                 (!outdoes(a.value, b.value, is_max) && b.index < a.index)
             ? b
             : a;
}

inline unsigned blocks_for(int64_t threads, int each) {
  return unsigned(std::min<int64_t>((threads + each - 1) / each, 1024));
}

inline __device__ int64_t thread_number() { return int64_t(blockIdx.x) * blockDim.x + threadIdx.x; }
inline __device__ int64_t thread_count() { return int64_t(gridDim.x) * blockDim.x; }

} // namespace builtin
