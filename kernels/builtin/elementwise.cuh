// maximum, minimum, clamp and relu, which keep a NaN.
#pragma once

#include "best.cuh"

namespace builtin {

template <typename T>
__device__ T better_of(T a, T b, bool is_max) {
  return outdoes(Wide<T>(b), Wide<T>(a), is_max) ? b : a;
}

// The better of x and y; or, with no y, x from `lo` up, and if it is bounded, to `hi`.
template <typename T>
__global__ void each_element(const T *x, const T *y, int64_t n, bool is_max, T lo, T hi,
                             bool is_bounded, T *value) {
  for (int64_t i = thread_number(); i < n; i += thread_count()) {
    const T first = better_of(x[i], y ? y[i] : lo, is_max);
    value[i] = is_bounded ? better_of(first, hi, false) : first;
  }
}

template <typename T>
void elementwise(const T *x, const T *y, int64_t n, bool is_max, T lo, T hi, bool is_bounded,
                 T *value, cudaStream_t stream = nullptr) {
  each_element<<<blocks_for(n, 512), 64, 0, stream>>>(x, y, n, is_max, lo, hi, is_bounded, value);
}

} // namespace builtin
