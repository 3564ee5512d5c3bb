// Layer normalization; and with no bias, RMS normalization.
#pragma once

#include "team.cuh"

namespace builtin {

template <typename T>
__global__ void normalize(Team team, const T *x, const T *weight, const T *bias, float eps,
                          int64_t rows, int64_t n, T *value) {
  using W = Wide<T>;
  for (int64_t row = team.number(); row < rows; row += team.count()) {
    const T *own = x + row * n;
    const W mean = bias ? team.sum(n, [&](int64_t i) { return W(own[i]); }) / W(n) : 0;
    const W squares =
        team.sum(n, [&](int64_t i) { return (W(own[i]) - mean) * (W(own[i]) - mean); });
    const W scale = rsqrt(squares / W(n) + eps);
    for (int64_t i = team.lane(); i < n; i += team.size)
      value[row * n + i] = T((W(own[i]) - mean) * scale * W(weight[i]) + (bias ? W(bias[i]) : 0));
  }
}

} // namespace builtin
