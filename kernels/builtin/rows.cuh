// A team of threads reads along each slice: from one thread for a short slice, to many blocks.
#pragma once

#include "problem.cuh"

namespace builtin {

// A source gives the best of the elements that fall to one of the `threads` of a team.
struct Elements {
  int64_t share; // of a slice, for each blockIdx.y

  template <typename P>
  __device__ typename P::Best scan(const P &p, int64_t row, int thread, int threads) const {
    using T = typename P::Element;
    constexpr int width = 16 / sizeof(T);
    const T *slice = p.x + p.kept.offset(row);
    const int64_t begin = blockIdx.y * share, end = min(begin + share, p.n);
    auto best = P::none();
    if (p.reduced.rank != 1 || p.reduced.strides[0] != 1 || end - begin < width) {
      for (int64_t i = begin + thread; i < end; i += threads)
        best = P::better(best, {p.read(slice[p.reduced.offset(i)]), i});
      return best;
    }
    // A head up to the first 16-byte boundary, whole packs, and a tail.
    const int64_t head =
        begin + (16 - reinterpret_cast<uintptr_t>(slice + begin) % 16) % 16 / sizeof(T);
    const int64_t tail = end - (end - head) % width, first = head + thread * width;
    const int stride = threads * width;
    Running<typename P::Order, typename P::Number> running;
    const T *next = slice + first;
    for (int left = steps_in(tail - first, stride), step = 0; left > 0;
         left -= unroll, next += unroll * stride) {
      Pack<T, width> packs[unroll];
      load_round(packs, next, stride, left);
      for (const auto &pack : packs)
        for (const T &element : pack.elements)
          running.take(p.read(element), step++);
    }
    if (first < tail)
      best = {running.value, first + int64_t(running.step / width) * stride + running.step % width};
    for (int64_t i = begin + thread; i < head; i += threads)
      best = P::better(best, {p.read(slice[i]), i});
    for (int64_t i = tail + thread; i < end; i += threads)
      best = P::better(best, {p.read(slice[i]), i});
    return best;
  }
};

// What the blocks of an earlier kernel left.
struct Parts {
  int64_t count;

  template <typename P>
  __device__ typename P::Best scan(const P &p, int64_t row, int thread, int threads) const {
    await_earlier_kernel();
    auto best = P::none();
#pragma unroll 4
    for (int64_t i = thread; i < count; i += threads)
      best = P::better(best, p.parts[row * count + i]);
    return best;
  }
};

// The first thread of each team gets its result.
template <typename P>
__device__ typename P::Best across_team(typename P::Best best, int team) {
  __shared__ typename P::Best of_warp[block_size / warp_size];
  for (int distance = min(team, warp_size) / 2; distance > 0; distance /= 2)
    best = P::better(best, {__shfl_down_sync(~0U, best.value, distance),
                            __shfl_down_sync(~0U, best.index, distance)});
  if (team <= warp_size)
    return best;
  if (threadIdx.x % warp_size == 0)
    of_warp[threadIdx.x / warp_size] = best;
  __syncthreads();
  if (threadIdx.x % team == 0)
    for (int w = 1; w < team / warp_size; w++)
      best = P::better(best, of_warp[threadIdx.x / warp_size + w]);
  __syncthreads(); // the next slices write of_warp again
  return best;
}

template <typename P, typename Source>
__global__ void __launch_bounds__(block_size, least_blocks)
    along_rows(P p, Source source, int log) {
  const int team = 1 << log, teams = block_size >> log, member = int(threadIdx.x) & (team - 1);
  for (int64_t first = int64_t(blockIdx.x) * teams; first < p.rows;
       first += int64_t(gridDim.x) * teams) {
    const int64_t row = first + (threadIdx.x >> log);
    auto best = row < p.rows ? source.scan(p, row, member, team) : P::none();

    best = across_team<P>(best, team);
    if (member == 0 && row < p.rows)
      p.deliver(row, best);
  }
}

} // namespace builtin
