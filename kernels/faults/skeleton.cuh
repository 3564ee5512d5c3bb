// A correct maxloc, in steps that can be replaced one at a time. A fault is a struct that derives
// from a correct one and replaces a step; with FIXED, the correct one runs in its place.
//
// Each block takes a piece of a row: its threads, then its lanes, then its warps combine their
// results. A second kernel combines the pieces.
#pragma once

#include "fixed.cuh"

#include <cstring>
#include <type_traits>

namespace skeleton {

constexpr int threads = 64, piece = 2048, most_pieces = 1024;

enum Stage { in_thread, across_lanes, across_warps, across_blocks };

struct View {
  int64_t rows, n;
  int rank;
  unsigned axes;
  int64_t shape[8], strides[8];

  // The offset of a position among the axes in `mask`.
  __device__ int64_t offset(unsigned mask, int64_t position) const {
    int64_t at = 0;
    for (int d = rank - 1; d >= 0 && position > 0; d--) {
      if ((mask >> d) & 1) {
        const int64_t outer = position < shape[d] ? 0 : position / shape[d];
        at += (position - outer * shape[d]) * strides[d];
        position = outer;
      }
    }
    return at;
  }
};

template <typename T, typename N = float>
struct Correct {
  using Fixed = Correct;
  using Element = T;
  using Number = N;
  struct Best {
    Number value;
    int64_t index; // negative for nobody
  };

  static __host__ __device__ int64_t rows(const View &view) { return view.rows; }
  static __device__ int64_t begin(const T *) { return 0; }
  static __device__ int64_t end(const View &view) { return view.n; }
  static __device__ int64_t row_offset(const View &view, int64_t row) {
    return view.offset(~view.axes, row);
  }
  static __device__ int64_t offset(const View &view, int64_t i) {
    return view.offset(view.axes, i);
  }
  static __device__ Best start() { return {NAN, -1}; }
  static __device__ Best read(Number x, int64_t i, const View &) { return {x, i}; }
  static __device__ void barrier() { __syncthreads(); }
  static __device__ int64_t slot_for(unsigned *) { return blockIdx.x; }
  static __device__ Best finish(Best best, int64_t) { return best; }

  // The first NaN, or else the first of the highest.
  static __device__ Best combine(Best a, Best b, Stage) {
    if (a.index < 0 || b.index < 0)
      return a.index < 0 ? b : a;
    if (isnan(a.value) != isnan(b.value))
      return isnan(a.value) ? a : b;
    return a.value > b.value || (!(b.value > a.value) && a.index < b.index) ? a : b;
  }

  // With this set, blocks merge their values into one slot for each row, and there is no index.
  static constexpr bool is_atomic = false;
  static __device__ void clear(Number *slot) { *slot = -INFINITY; }
  static __device__ void merge(Number *, Number) {}
};

using F32 = Correct<float>;

template <typename P>
struct Scratch {
  typename P::Best *pieces;
  typename P::Number *slots;
  unsigned *arrivals;
};

template <typename P>
__global__ void prepare(int64_t rows, Scratch<P> scratch) {
  for (int64_t row = blockIdx.x * threads + threadIdx.x; row < rows;
       row += int64_t(gridDim.x) * threads) {
    P::clear(&scratch.slots[row]);
    scratch.arrivals[row] = 0;
  }
}

template <typename P>
__global__ void reduce_pieces(const typename P::Element *x, View view, Scratch<P> scratch) {
  using Best = typename P::Best;
  __shared__ Best of_second_warp;
  for (int64_t row = blockIdx.y; row < P::rows(view); row += gridDim.y) {
    const typename P::Element *slice = x + P::row_offset(view, row);
    const int64_t n = P::end(view), size = (view.n + gridDim.x - 1) / gridDim.x;
    const int64_t from = blockIdx.x ? blockIdx.x * size : P::begin(slice);
    const int64_t to = blockIdx.x + 1 == gridDim.x ? n : min(n, (blockIdx.x + 1) * size);
    Best best = P::start();
    for (int64_t i = from + threadIdx.x; i < to; i += threads)
      best = P::combine(best, P::read(typename P::Number(slice[P::offset(view, i)]), i, view),
                        in_thread);
    for (int distance = 16; distance > 0; distance /= 2)
      best = P::combine(best,
                        {__shfl_down_sync(~0U, best.value, distance),
                         __shfl_down_sync(~0U, best.index, distance)},
                        across_lanes);
    if (threadIdx.x == 32)
      of_second_warp = best;
    P::barrier();
    if (threadIdx.x == 0) {
      best = to - from > 32 ? P::combine(best, of_second_warp, across_warps) : best;
      if (P::is_atomic)
        P::merge(&scratch.slots[row], best.value);
      else
        scratch.pieces[row * gridDim.x + P::slot_for(&scratch.arrivals[row])] = best;
    }
    __syncthreads();
  }
}

template <typename P>
__global__ void combine_pieces(View view, int64_t count, Scratch<P> scratch,
                               typename P::Element *value, int64_t *index) {
  for (int64_t row = blockIdx.x * threads + threadIdx.x; row < P::rows(view);
       row += int64_t(gridDim.x) * threads) {
    typename P::Best best = {scratch.slots[row], 0};
    for (int64_t i = 0; i < count && !P::is_atomic; i++)
      best = i ? P::combine(best, scratch.pieces[row * count + i], across_blocks)
               : scratch.pieces[row * count];
    best = P::finish(best, count);
    value[row] = typename P::Element(best.value);
    index[row] = best.index;
  }
}

template <typename Fault, typename P = std::conditional_t<FIXED, typename Fault::Fixed, Fault>>
void reduce(const typename P::Element *x, int rank, const int64_t *shape, const int64_t *strides,
            unsigned axes, int64_t rows, int64_t n, typename P::Element *value, int64_t *index) {
  View view = {rows, n, rank, axes};
  std::copy(shape, shape + rank, view.shape);
  std::copy(strides, strides + rank, view.strides);
  if (P::rows(view) == 0)
    return;
  const int64_t count = std::clamp<int64_t>((n + piece - 1) / piece, 1, most_pieces);
  Scratch<P> scratch = {};
  if (cudaMalloc(&scratch.pieces, rows * (count + 1) * sizeof *scratch.pieces) != cudaSuccess)
    return;
  scratch.slots = reinterpret_cast<typename P::Number *>(scratch.pieces + rows * count);
  scratch.arrivals = reinterpret_cast<unsigned *>(scratch.slots + rows);
  const unsigned blocks = grid_for((rows + threads - 1) / threads);
  prepare<<<blocks, threads>>>(rows, scratch);
  reduce_pieces<<<dim3(unsigned(count), grid_for(rows)), threads>>>(x, view, scratch);
  combine_pieces<<<blocks, threads>>>(view, count, scratch, value, index);
  cudaFree(scratch.pieces);
}

} // namespace skeleton
