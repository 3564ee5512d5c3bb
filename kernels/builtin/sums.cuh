// Sums and their kin. Halves are added up as floats.
#pragma once

#include "team.cuh"

namespace builtin {

enum class Moment { sum, mean, variance, norm };

// A variance takes two passes: the mean of squares less the squared mean would cancel.
template <typename T>
__global__ void moments(Team team, const T *x, int64_t rows, int64_t n, Moment kind, T *value) {
  using W = Wide<T>;
  for (int64_t row = team.number(); row < rows; row += team.count()) {
    const T *own = x + row * n;
    W result = kind == Moment::norm ? 0 : team.sum(n, [&](int64_t i) { return W(own[i]); });
    if (kind != Moment::sum)
      result /= W(n);
    if (kind == Moment::variance || kind == Moment::norm) {
      const W centre = result;
      result = team.sum(n, [&](int64_t i) { return (W(own[i]) - centre) * (W(own[i]) - centre); });
      result = kind == Moment::norm ? sqrt(result) : result / W(n);
    }
    if (team.lane() == 0)
      value[row] = T(result);
  }
}

template <typename T>
__global__ void products(Team team, const T *x, int64_t rows, int64_t n, T *value) {
  using W = Wide<T>;
  for (int64_t row = team.number(); row < rows; row += team.count()) {
    W product = 1;
    for (int64_t i = team.lane(); i < n; i += team.size)
      product *= W(x[row * n + i]);
    product = team.combine(product, [](W a, W b) { return a * b; });
    if (team.lane() == 0)
      value[row] = T(product);
  }
}

template <typename T>
__global__ void running_sums(Team team, const T *x, int64_t rows, int64_t n, T *value) {
  using W = Wide<T>;
  for (int64_t row = team.number(); row < rows; row += team.count()) {
    W carry = 0;
    for (int64_t tile = 0; tile < n; tile += team.size) {
      const int64_t i = tile + team.lane();
      W own = i < n ? W(x[row * n + i]) : 0;
      for (int step = 1; step < team.size; step *= 2) {
        const W before = __shfl_up_sync(~0U, own, step);
        if (team.lane() >= step)
          own += before;
      }
      own += carry;
      if (i < n)
        value[row * n + i] = T(own);
      carry = team.size == 1 ? own : __shfl_sync(~0U, own, team.size - 1);
    }
  }
}

template <typename T>
__global__ void segment_sums(Team team, const T *x, const int64_t *offsets, int64_t segments,
                             T *value) {
  for (int64_t segment = team.number(); segment < segments; segment += team.count()) {
    const T *own = x + offsets[segment];
    const Wide<T> sum = team.sum(offsets[segment + 1] - offsets[segment],
                                 [&](int64_t i) { return Wide<T>(own[i]); });
    if (team.lane() == 0)
      value[segment] = T(sum);
  }
}

// Atomics on halves would round at every step, so the totals are kept wide in between.
template <typename From, typename To>
__global__ void convert(const From *from, int64_t n, To *to) {
  for (int64_t i = thread_number(); i < n; i += thread_count())
    to[i] = To(from[i]);
}

template <typename T>
__global__ void add_at(const T *x, const int64_t *ids, int64_t n, Wide<T> *totals) {
  for (int64_t i = thread_number(); i < n; i += thread_count())
    atomicAdd(&totals[ids[i]], Wide<T>(x[i]));
}

template <typename T>
void scatter_sums(const T *x, const int64_t *ids, int64_t n, int64_t segments, T *value,
                  cudaStream_t stream) {
  Wide<T> *totals = nullptr;
  if (cudaMallocAsync(&totals, size_t(segments) * sizeof *totals, stream) != cudaSuccess)
    return;
  convert<<<blocks_for(segments, 64), 64, 0, stream>>>(value, segments, totals);
  if (n != 0)
    add_at<<<blocks_for(n, 64), 64, 0, stream>>>(x, ids, n, totals);
  convert<<<blocks_for(segments, 64), 64, 0, stream>>>(totals, segments, value);
  cudaFreeAsync(totals, stream);
}

} // namespace builtin
