// PyTorch 0.4's CUDA max and min lost NaN (https://github.com/pytorch/pytorch/issues/6996). The
// combiner was one comparison, so the next one overwrote a NaN in the accumulator.
#pragma once

#include "fixed.cuh"

namespace torch_nan {

constexpr int threads = 64;

inline __device__ float combine(float best, float next, bool is_max) {
  bool keep = is_max ? best > next : best < next;
  return keep || (FIXED && best != best) ? best : next;
}

static __global__ void kernel(const float *x, int64_t rows, int64_t n, bool is_max, float *value) {
  extern __shared__ float partial[];
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    float best = is_max ? -INFINITY : INFINITY;
    for (int64_t i = threadIdx.x; i < n; i += threads)
      best = combine(best, x[row * n + i], is_max);
    partial[threadIdx.x] = best;
    __syncthreads();
    if (threadIdx.x == 0) {
      for (int64_t t = 1; t < threads && t < n; t++)
        best = combine(best, partial[t], is_max);
      value[row] = best;
    }
    __syncthreads();
  }
}

inline void reduce(const float *x, int64_t rows, int64_t n, bool is_max, float *value, int64_t *) {
  kernel<<<grid_for(rows), threads, threads * sizeof(float)>>>(x, rows, n, is_max, value);
}

} // namespace torch_nan
