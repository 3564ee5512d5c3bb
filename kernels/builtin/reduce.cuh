// Min/max, with or without its index, over any axes of a strided tensor: chooses a kernel, and
// how many threads share a slice.
#pragma once

#include "columns.cuh"
#include "rows.cuh"

namespace builtin {

// `launch(p, blocks)` starts the first kernel. With several parts, a second one combines them.
template <typename P, typename Launch>
cudaError_t in_parts(P p, int64_t blocks, int64_t parts, cudaStream_t stream, Launch launch) {
  if (parts > 1 && cudaMallocAsync(&p.parts, p.rows * parts * sizeof *p.parts, stream))
    return cudaGetLastError();
  launch(p, dim3(unsigned(blocks), unsigned(parts)));
  if (parts > 1) {
    const int log = team_log(parts);
    launch_early(along_rows<P, Parts>, unsigned(divide_up(p.rows, block_size >> log)), block_size,
                 stream, p, Parts{parts}, log);
    cudaFreeAsync(p.parts, stream);
  }
  return cudaGetLastError();
}

// A slice gets enough threads to fill the GPU, and to read a cache line at a time; but no thread
// gets less than one round of loads.
template <typename P>
cudaError_t launch_rows(const P &p, cudaStream_t stream) {
  static const int64_t most_blocks = resident_blocks(along_rows<P, Elements>);
  const int64_t useful = divide_up(p.n * int64_t(sizeof *p.x), 16 * unroll);
  const int64_t threads =
      std::min(useful, std::max<int64_t>(most_blocks * block_size / p.rows, least_team));
  const int log = team_log(threads);
  const int64_t line = 128,
                share =
                    divide_up(divide_up(p.n, std::max<int64_t>(threads / block_size, 1)), line) *
                    line;
  return in_parts(p, std::min(divide_up(p.rows, block_size >> log), most_blocks * 16),
                  p.n ? divide_up(p.n, share) : 1, stream, [&](const P &q, dim3 grid) {
                    along_rows<<<grid, block_size, 0, stream>>>(q, Elements{share}, log);
                  });
}

// A block is at least a cache line broad, if there are that many packs.
template <int Width, typename P>
cudaError_t launch_columns(const P &p, cudaStream_t stream) {
  static const int64_t most_blocks = resident_blocks(down_columns<P, Width>);
  const int64_t packs = p.rows / Width;
  const int64_t threads = std::min(p.n / (4 * unroll), most_blocks * block_size / packs);
  const int log = team_log(std::min(threads, block_size / std::min<int64_t>(packs, least_team)));
  return in_parts(p, std::min(divide_up(packs, block_size >> log), 4 * most_blocks),
                  std::max<int64_t>(threads >> log, 1), stream, [&](const P &q, dim3 grid) {
                    down_columns<P, Width><<<grid, block_size, 0, stream>>>(q, log);
                  });
}

// Bit d of `axes` is set if axis d is reduced. `rows` and `n` are the products of the kept and of
// the reduced dims. `index` may be null.
template <typename Order, typename T>
cudaError_t reduce(const T *x, int rank, const int64_t *shape, const int64_t *strides,
                   unsigned axes, int64_t rows, int64_t n, bool is_max, T *value, int64_t *index,
                   cudaStream_t stream = nullptr) {
  constexpr int width = std::min<int>(16 / sizeof(T), 8);
  const Problem<T, Order> p = {x,
                               select_axes(rank, shape, strides, ~axes),
                               select_axes(rank, shape, strides, axes),
                               rows,
                               n,
                               is_max ? 1.0F : -1.0F,
                               value,
                               index};
  if (rows == 0)
    return cudaSuccess;
  if (!has_columns(p))
    return launch_rows(p, stream);
  return has_packs(p, width) ? launch_columns<width>(p, stream) : launch_columns<1>(p, stream);
}

} // namespace builtin
