// In CUDA code, clang's std::min compared its operands the other way round from the host's
// library (https://github.com/llvm/llvm-project/issues/93962). For a NaN or two zeros it
// returned the second operand, where the host returns the first.
#pragma once

#include "fixed.cuh"

namespace clang_min {

inline __device__ const float &wrapper_min(const float &a, const float &b) {
  if (FIXED)
    return b < a ? b : a;
  return a < b ? a : b;
}

static __global__ void kernel(const float *pairs, int64_t count, float *value) {
  const int64_t step = int64_t(gridDim.x) * blockDim.x;
  for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += step)
    value[i] = wrapper_min(pairs[2 * i], pairs[2 * i + 1]);
}

inline void reduce(const float *x, int64_t rows, int64_t, bool, float *value, int64_t *) {
  kernel<<<grid_for((rows + 63) / 64), 64>>>(x, rows, value);
}

} // namespace clang_min
