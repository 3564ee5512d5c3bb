// Softmax, its logarithm and logsumexp, with one pass for the max and the sum. A warp takes a row.
#pragma once

#include "best.cuh"

namespace builtin {

template <typename W>
struct Exponentials {
  W max, sum; // of exp(x - max)

  // While both are -inf their difference is a NaN, so equal ones are not subtracted.
  __device__ W scaled_to(W top) const { return max == top ? sum : sum * exp(max - top); }
  __device__ Exponentials with(Exponentials other) const {
    const W top = outdoes(other.max, max, true) ? other.max : max;
    return {top, scaled_to(top) + other.scaled_to(top)};
  }
};

enum class Softmax { plain, logarithm, log_of_sum };

template <typename T>
__global__ void softmax_rows(const T *x, int64_t rows, int64_t n, int team, Softmax kind,
                             T *value) {
  using W = Wide<T>;
  const int lane = int(threadIdx.x) % team;
  for (int64_t row = thread_number() / team; row < rows; row += thread_count() / team) {
    Exponentials<W> e = {-INFINITY, 0};
    for (int64_t i = lane; i < n; i += team)
      e = e.with({W(x[row * n + i]), 1});
    for (int step = team / 2; step > 0; step /= 2)
      e = e.with({__shfl_xor_sync(~0U, e.max, step), __shfl_xor_sync(~0U, e.sum, step)});
    const W log_sum = log(e.sum);
    if (kind == Softmax::log_of_sum && lane == 0)
      value[row] = T(e.max + log_sum);
    // The max goes first: beside a huge one, the logarithm would be lost.
    for (int64_t i = lane; kind != Softmax::log_of_sum && i < n; i += team) {
      const W shifted = W(x[row * n + i]) - e.max;
      value[row * n + i] = T(kind == Softmax::plain ? exp(shifted) / e.sum : shifted - log_sum);
    }
  }
}

template <typename T>
void softmax(const T *x, int64_t rows, int64_t n, Softmax kind, T *value,
             cudaStream_t stream = nullptr) {
  const int team = n > 64 ? 32 : 1;
  softmax_rows<<<blocks_for(rows * team, 64), 64, 0, stream>>>(x, rows, n, team, kind, value);
}

} // namespace builtin
