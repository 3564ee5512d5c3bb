// Min/max with index over any axes of a strided tensor. A short slice gets a thread, a longer one
// a warp, and a long one several blocks, whose results a second kernel combines.
#pragma once

#include "axes.cuh"
#include "combine.cuh"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

namespace builtin {

constexpr int warp_size = 32, block_size = 128;
constexpr int64_t thread_limit = 24, warp_limit = 1536, block_share = 16384;
constexpr int64_t most_parts = 512, most_blocks = 1024;

template <typename T>
struct Problem {
  using Number = std::conditional_t<std::is_same_v<T, double>, double, float>;
  using Best = Candidate<Number>;

  const T *x;
  Axes kept, reduced;
  int64_t rows, n;
  bool is_max, skip_nan;
  T *value;
  int64_t *index;

  __device__ Best take(Best best, T element, int64_t position) const {
    Number number = Number(element);
    return combine(best, {is_max ? number : -number, position}, skip_nan);
  }

  // The element itself is read again, so that its bits are kept. An empty slice gives NaN at -1.
  __device__ void finish(int64_t row, Best best) const {
    value[row] = best.index < 0 ? T(NAN) : x[kept.offset(row) + reduced.offset(best.index)];
    index[row] = best.index;
  }
};

// The part of a slice that falls to one of `threads` threads.
template <typename T>
__device__ typename Problem<T>::Best scan(const Problem<T> &p, int64_t row, int64_t thread,
                                          int64_t threads) {
  constexpr int width = 16 / sizeof(T);
  const T *slice = p.x + p.kept.offset(row);
  auto best = nobody<typename Problem<T>::Number>();
  if (p.reduced.rank != 1 || p.reduced.strides[0] != 1 || p.n < width) {
    for (int64_t i = thread; i < p.n; i += threads)
      best = p.take(best, slice[p.reduced.offset(i)], i);
    return best;
  }
  // A head up to the first 16-byte boundary, whole vectors, and a tail.
  const int64_t head = (16 - reinterpret_cast<uintptr_t>(slice) % 16) % 16 / sizeof(T);
  const int64_t vectors = (p.n - head) / width, tail = head + vectors * width;
  for (int64_t i = thread; i < head; i += threads)
    best = p.take(best, slice[i], i);
  for (int64_t v = thread; v < vectors; v += threads) {
    const uint4 bits = reinterpret_cast<const uint4 *>(slice + head)[v];
    T elements[width];
    memcpy(static_cast<void *>(elements), &bits, sizeof bits);
    for (int k = 0; k < width; k++)
      best = p.take(best, elements[k], head + v * width + k);
  }
  for (int64_t i = tail + thread; i < p.n; i += threads)
    best = p.take(best, slice[i], i);
  return best;
}

// Lane 0 gets the result.
template <typename Best>
__device__ Best across_warp(Best best, bool skip_nan) {
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    Best other = {__shfl_down_sync(~0U, best.value, distance),
                  __shfl_down_sync(~0U, best.index, distance)};
    best = combine(best, other, skip_nan);
  }
  return best;
}

// Thread 0 gets the result.
template <typename Best>
__device__ Best across_block(Best best, bool skip_nan) {
  __shared__ Best of_warp[block_size / warp_size];
  best = across_warp(best, skip_nan);
  if (threadIdx.x % warp_size == 0)
    of_warp[threadIdx.x / warp_size] = best;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int w = 1; w < block_size / warp_size; w++)
      best = combine(best, of_warp[w], skip_nan);
  __syncthreads(); // the next slice writes of_warp again
  return best;
}

inline __device__ int64_t grid_thread() { return int64_t(blockIdx.x) * block_size + threadIdx.x; }
inline __device__ int64_t grid_threads() { return int64_t(gridDim.x) * block_size; }

template <typename T>
__global__ void thread_a_slice(Problem<T> p) {
  for (int64_t row = grid_thread(); row < p.rows; row += grid_threads())
    p.finish(row, scan(p, row, 0, 1));
}

template <typename T>
__global__ void warp_a_slice(Problem<T> p) {
  const int64_t lane = threadIdx.x % warp_size;
  for (int64_t row = grid_thread() / warp_size; row < p.rows; row += grid_threads() / warp_size) {
    auto best = across_warp(scan(p, row, lane, warp_size), p.skip_nan);
    if (lane == 0)
      p.finish(row, best);
  }
}

// gridDim.x blocks share each slice. With more than one, each leaves its result in `parts`.
template <typename T>
__global__ void blocks_a_slice(Problem<T> p, typename Problem<T>::Best *parts) {
  for (int64_t row = blockIdx.y; row < p.rows; row += gridDim.y) {
    auto best = across_block(scan(p, row, grid_thread(), grid_threads()), p.skip_nan);
    if (threadIdx.x == 0 && gridDim.x == 1)
      p.finish(row, best);
    else if (threadIdx.x == 0)
      parts[row * gridDim.x + blockIdx.x] = best;
  }
}

template <typename T>
__global__ void combine_parts(Problem<T> p, const typename Problem<T>::Best *parts, int64_t count) {
  const int64_t row = blockIdx.x;
  auto best = nobody<typename Problem<T>::Number>();
  for (int64_t i = threadIdx.x; i < count; i += block_size)
    best = combine(best, parts[row * count + i], p.skip_nan);
  best = across_block(best, p.skip_nan);
  if (threadIdx.x == 0)
    p.finish(row, best);
}

inline unsigned blocks_for(int64_t threads) {
  return unsigned(std::min((threads + block_size - 1) / block_size, most_blocks));
}

template <typename T>
cudaError_t launch_blocks(const Problem<T> &p, cudaStream_t stream) {
  const int64_t count = std::min((p.n + block_share - 1) / block_share, most_parts);
  const dim3 grid(unsigned(count), unsigned(std::min(p.rows, most_blocks)));
  typename Problem<T>::Best *parts = nullptr;
  if (count > 1 && cudaMallocAsync(&parts, p.rows * count * sizeof *parts, stream) != cudaSuccess)
    return cudaGetLastError();
  blocks_a_slice<<<grid, block_size, 0, stream>>>(p, parts);
  if (count > 1) {
    combine_parts<<<unsigned(p.rows), block_size, 0, stream>>>(p, parts, count);
    cudaFreeAsync(parts, stream);
  }
  return cudaGetLastError();
}

// Bit d of `axes` is set if axis d is reduced. `rows` and `n` are the products of the kept and of
// the reduced dims.
template <typename T>
cudaError_t reduce(const T *x, int rank, const int64_t *shape, const int64_t *strides,
                   unsigned axes, int64_t rows, int64_t n, bool is_max, bool skip_nan, T *value,
                   int64_t *index, cudaStream_t stream = nullptr) {
  const Problem<T> p = {x,
                        select_axes(rank, shape, strides, ~axes),
                        select_axes(rank, shape, strides, axes),
                        rows,
                        n,
                        is_max,
                        skip_nan,
                        value,
                        index};
  if (rows == 0)
    return cudaSuccess;
  if (n > warp_limit)
    return launch_blocks(p, stream);
  if (n > thread_limit)
    warp_a_slice<<<blocks_for(rows * warp_size), block_size, 0, stream>>>(p);
  else
    thread_a_slice<<<blocks_for(rows), block_size, 0, stream>>>(p);
  return cudaGetLastError();
}

} // namespace builtin
