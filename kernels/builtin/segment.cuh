// Reductions of segments, or of rows, of any dtype; also by magnitude. A warp takes each, or a
// thread where they are short.
#pragma once

#include "best.cuh"

namespace builtin {

template <typename W>
__device__ W magnitude(W x) {
  if constexpr (!std::is_integral_v<W>)
    return fabs(x);
  else if constexpr (std::is_signed_v<W>)
    return x < 0 ? W(0 - uint64_t(x)) : x;
  else
    return x;
}

// With no offsets, each has n elements.
template <typename T>
__global__ void reduce_segments(const T *x, const int64_t *offsets, int64_t segments, int64_t n,
                                int team, bool is_max, bool by_magnitude, T *value,
                                int64_t *index) {
  using W = Wide<T>;
  const int lane = int(threadIdx.x) % team;
  for (int64_t s = thread_number() / team; s < segments; s += thread_count() / team) {
    const int64_t start = offsets ? offsets[s] : s * n, size = offsets ? offsets[s + 1] - start : n;
    Best<W> best = {0, -1};
    for (int64_t i = lane; i < size; i += team)
      best = better(best, {by_magnitude ? magnitude(W(x[start + i])) : W(x[start + i]), i}, is_max);
    for (int step = team / 2; step > 0; step /= 2)
      best = better(
          best, {__shfl_xor_sync(~0U, best.value, step), __shfl_xor_sync(~0U, best.index, step)},
          is_max);
    if (lane == 0) {
      value[s] = T(best.value);
      index[s] = best.index;
    }
  }
}

// An empty one gives 0 at -1.
template <typename T>
void segments_of(const T *x, int64_t n, const int64_t *offsets, int64_t segments, bool is_max,
                 T *value, int64_t *index, cudaStream_t stream = nullptr) {
  const int team = n > 16 * segments ? 32 : 1;
  reduce_segments<<<blocks_for(segments * team, 64), 64, 0, stream>>>(x, offsets, segments, n, team,
                                                                      is_max, false, value, index);
}

template <typename T>
void rows_of(const T *x, int64_t rows, int64_t n, bool is_max, bool by_magnitude, T *value,
             int64_t *index, cudaStream_t stream = nullptr) {
  const int team = n > 16 ? 32 : 1;
  reduce_segments<<<blocks_for(rows * team, 64), 64, 0, stream>>>(x, nullptr, rows, n, team, is_max,
                                                                  by_magnitude, value, index);
}

} // namespace builtin
