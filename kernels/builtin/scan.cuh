// cummax and cummin. A block takes a row a tile at a time: each thread scans a few elements, each
// warp its threads, and then each takes in the warps and the tiles before it.
#pragma once

#include "best.cuh"

namespace builtin {

constexpr int scan_warps = 2, scan_items = 8, scan_threads = 32 * scan_warps;

template <typename T>
__global__ void scan_rows(const T *x, int64_t rows, int64_t n, bool is_max, T *value,
                          int64_t *index) {
  using W = Wide<T>;
  __shared__ Best<W> of_warps[scan_warps];
  const int lane = int(threadIdx.x) % 32, warp = int(threadIdx.x) / 32;
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    Best<W> carry = {0, -1};
    for (int64_t tile = 0; tile < n; tile += scan_threads * scan_items) {
      const int64_t from = tile + threadIdx.x * scan_items,
                    to = from + scan_items < n ? from + scan_items : n;
      Best<W> own = {0, -1};
      for (int64_t i = from; i < to; i++)
        own = better(own, {W(x[row * n + i]), i}, is_max);
      for (int step = 1; step < 32; step *= 2) // a lane with none before it gets its own back
        own = better(own,
                     {__shfl_up_sync(~0U, own.value, step), __shfl_up_sync(~0U, own.index, step)},
                     is_max);
      const Best<W> lanes_before = {__shfl_up_sync(~0U, own.value, 1),
                                    __shfl_up_sync(~0U, own.index, 1)};
      if (lane == 31)
        of_warps[warp] = own;
      __syncthreads();
      Best<W> best = lane ? better(carry, lanes_before, is_max) : carry;
      for (int w = 0; w < scan_warps; w++) {
        best = w < warp ? better(best, of_warps[w], is_max) : best;
        carry = better(carry, of_warps[w], is_max);
      }
      __syncthreads();
      for (int64_t i = from; i < to; i++) {
        best = better(best, {W(x[row * n + i]), i}, is_max);
        value[row * n + i] = T(best.value);
        index[row * n + i] = best.index;
      }
    }
  }
}

template <typename T>
void scan(const T *x, int64_t rows, int64_t n, bool is_max, T *value, int64_t *index,
          cudaStream_t stream = nullptr) {
  scan_rows<<<blocks_for(rows, 1), scan_threads, 0, stream>>>(x, rows, n, is_max, value, index);
}

} // namespace builtin
