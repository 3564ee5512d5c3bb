// ArrayFire's min with index gave inf at index 31 for four NaNs
// (https://github.com/arrayfire/arrayfire/issues/3505). To skip a NaN it is read as +inf, lanes
// with no element hold +inf too, and the later index wins a tie.
#pragma once

#include "fixed.cuh"

namespace arrayfire_index {

struct Pair {
  float value;
  int64_t index;
};

// In the fix, a NaN stays one and loses to any number, and an idle lane loses to everything.
inline __device__ Pair lower(Pair a, Pair b) {
  if (FIXED && (b.index < 0 || (b.value != b.value && a.index >= 0)))
    return a;
  if (FIXED && (a.index < 0 || a.value != a.value))
    return b;
  return b.value < a.value || (b.value == a.value && b.index > a.index) ? b : a;
}

static __global__ void kernel(const float *x, int64_t rows, int64_t n, float *value,
                              int64_t *index) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    Pair best = {INFINITY, FIXED ? -1 : int64_t(threadIdx.x)};
    for (int64_t i = threadIdx.x; i < n; i += warpSize) {
      float element = x[row * n + i];
      best = lower(best, {!FIXED && element != element ? INFINITY : element, i});
    }
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
      best = lower(best, {__shfl_down_sync(~0U, best.value, distance),
                          __shfl_down_sync(~0U, best.index, distance)});
    if (threadIdx.x == 0) {
      value[row] = best.value;
      index[row] = best.index;
    }
  }
}

inline void reduce(const float *x, int64_t rows, int64_t n, bool, float *value, int64_t *index) {
  kernel<<<grid_for(rows), 32>>>(x, rows, n, value, index);
}

} // namespace arrayfire_index
