// cummax: tiles of three warps, with a carry from tile to tile.
#pragma once

#include "switch.cuh"

namespace scans {

enum Fault {
  DropsNan, // https://github.com/ml-explore/mlx/issues/4044
  CarriesOneTile,
  SeesOneWarp,
  LaterTie,
  FiniteCarry
};
constexpr int warps = 3, tile = 32 * warps;

static __global__ void kernel(Fault fault, const float *x, int64_t rows, int64_t n, float *value,
                              int64_t *index) {
  __shared__ Pick of_warps[warps];
  const int warp = int(threadIdx.x) / 32;
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    Pick carry = {-FLT_MAX, HAS(FiniteCarry) ? 0 : -1};
    for (int64_t i = threadIdx.x; i - threadIdx.x < n; i += tile) {
      Pick own = {i < n ? x[row * n + i] : 0, i < n ? i : -1}, total = {0, -1};
      for (int step = 1; step < 32; step *= 2) {
        const Pick before = {__shfl_up_sync(~0U, own.value, step),
                             __shfl_up_sync(~0U, own.index, step)};
        own = HAS(DropsNan) && is_nan(before.value) && !is_nan(own.value) ? own : then(before, own);
      }
      if (threadIdx.x % 32 == 31)
        of_warps[warp] = own;
      __syncthreads();
      for (int w = warp - 1; w >= (HAS(SeesOneWarp) && warp ? warp - 1 : 0); w--)
        own = then(of_warps[w], own);
      for (const Pick &each : of_warps)
        total = then(total, each);
      __syncthreads();
      own = HAS(LaterTie) ? then(own, carry) : then(carry, own);
      carry = HAS(CarriesOneTile) ? total : then(carry, total);
      if (i < n)
        value[row * n + i] = own.value, index[row * n + i] = own.index;
    }
  }
}

inline void run(Fault fault, const float *x, int64_t rows, int64_t n, float *value,
                int64_t *index) {
  kernel<<<grid_for(rows), tile>>>(fault, x, rows, n, value, index);
}

} // namespace scans
