// max and min of integers, in two stages.
#pragma once

#include "switch.cuh"

#include <type_traits>

namespace integers {

enum Fault {
  IdleLanesZero, // https://github.com/pytorch/pytorch/issues/187976
  AsDouble,
  AsSigned,
  BySubtraction,
  MinByNegation
};

template <typename T>
__device__ T better(Fault fault, T a, T b, bool is_max) {
  using Signed = std::make_signed_t<T>;
  using Unsigned = std::make_unsigned_t<T>;
  const bool takes_b = HAS(AsDouble)        ? double(b) > double(a)
                       : HAS(AsSigned)      ? Signed(b) > Signed(a)
                       : HAS(BySubtraction) ? Signed(Unsigned(b) - Unsigned(a)) > 0
                       : HAS(MinByNegation) ? T(0 - Unsigned(b)) > T(0 - Unsigned(a))
                       : is_max             ? b > a
                                            : b < a;
  return takes_b ? b : a;
}

// A row of up to 32 needs one warp; a longer one has two, and a second stage.
template <typename T>
__global__ void kernel(Fault fault, const T *x, int64_t rows, int64_t n, bool is_max, T *value) {
  __shared__ T of_warps[2];
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    T best = x[row * n];
    for (int64_t i = threadIdx.x; i < n; i += blockDim.x)
      best = better(fault, best, x[row * n + i], is_max);
    for (unsigned stage = 0; stage < blockDim.x / 32; stage++) {
      if (stage) {
        if (threadIdx.x % 32 == 0)
          of_warps[threadIdx.x / 32] = best;
        __syncthreads();
        best = threadIdx.x < 2 ? of_warps[threadIdx.x] : HAS(IdleLanesZero) ? 0 : of_warps[0];
        __syncthreads();
      }
      for (int step = 16; step > 0; step /= 2)
        best = better(fault, best, __shfl_down_sync(~0U, best, step), is_max);
    }
    if (threadIdx.x == 0)
      value[row] = best;
  }
}

template <typename T>
void run(Fault fault, const T *x, int64_t rows, int64_t n, bool is_max, T *value) {
  kernel<<<grid_for(rows), n <= 32 ? 32 : 64>>>(fault, x, rows, n, is_max, value);
}

} // namespace integers
