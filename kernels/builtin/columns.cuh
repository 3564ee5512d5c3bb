// Where neighbouring slices lie side by side in memory, as in a reduction over an outer axis, a
// warp reads across them, and each thread follows a pack of them down.
#pragma once

#include "problem.cuh"

namespace builtin {

// A block is 2^log threads deep. Those that follow one pack meet in shared memory.
template <typename P, int Width>
__global__ void __launch_bounds__(block_size, least_blocks) down_columns(P p, int log) {
  using Packed = Pack<typename P::Element, Width>;
  __shared__ typename P::Best meeting[block_size];
  const int breadth = block_size >> log, across = int(threadIdx.x) % breadth,
            down = int(threadIdx.x) / breadth;
  const int64_t top = (int64_t(blockIdx.y) << log) + down, stride = int64_t(gridDim.y) << log;
  const int64_t pitch = stride * p.reduced.strides[0];
  for (int64_t first = int64_t(blockIdx.x) * breadth * Width; first < p.rows;
       first += int64_t(gridDim.x) * breadth * Width) {
    const int64_t row = first + across * Width;
    const auto *next = p.x + p.kept.offset(row) + top * p.reduced.strides[0];
    Running<typename P::Order, typename P::Number> running[Width];
    for (int left = row < p.rows ? steps_in(p.n - top, stride) : 0, step = 0; left > 0;
         left -= unroll, next += unroll * pitch) {
      Packed packs[unroll];
      load_round(packs, next, pitch, left);
      for (int u = 0; u < unroll; u++, step++)
        for (int k = 0; k < Width; k++)
          running[k].take(p.read(packs[u].elements[k]), step);
    }
#pragma unroll
    for (int k = 0; k < Width; k++) {
      typename P::Best best = {running[k].value, top + running[k].step * stride};
      for (int half = block_size / 2; half >= breadth; half /= 2) {
        meeting[threadIdx.x] = best;
        __syncthreads();
        if (int(threadIdx.x) < half)
          best = P::better(best, meeting[threadIdx.x + half]);
        __syncthreads();
      }
      if (down == 0 && row < p.rows)
        p.deliver(row + k, best);
    }
  }
}

template <typename P>
bool has_columns(const P &p) {
  return p.kept.rank > 0 && p.kept.strides[p.kept.rank - 1] == 1 && p.reduced.rank == 1 && p.n > 0;
}

// Whether every pack of `width` slices is whole and aligned.
template <typename P>
bool has_packs(const P &p, int width) {
  const int last = p.kept.rank - 1;
  int64_t all = int64_t(reinterpret_cast<uintptr_t>(p.x) / sizeof *p.x) | p.kept.shape[last] |
                p.reduced.strides[0];
  for (int d = 0; d < last; d++)
    all |= p.kept.strides[d];
  return all % width == 0;
}

} // namespace builtin
