// Layers that take a softmax of scores: cross-entropy, attention, and routing to experts.
#pragma once

#include "team.cuh"

namespace builtin {

template <typename T>
__global__ void cross_entropy(Team team, const T *x, const int64_t *labels, int64_t rows, int64_t n,
                              T *value) {
  using W = Wide<T>;
  for (int64_t row = team.number(); row < rows; row += team.count()) {
    const T *own = x + row * n;
    const W top = team.max(n, [&](int64_t i) { return W(own[i]); });
    const W sum = team.sum(n, [&](int64_t i) { return std::exp(W(own[i]) - top); });
    if (team.lane() == 0)
      value[row] = T(labels[row] < 0 ? 0 : (top - W(own[labels[row]])) + log(sum));
  }
}

// A team takes one query. Nothing past its last key is read, since it may hold NaN.
template <typename T>
__global__ void attention(Team team, const T *q, const T *k, const T *v, const int64_t *lengths,
                          bool causal, int64_t heads, int64_t rows, int64_t n, int64_t d,
                          T *value) {
  using W = Wide<T>;
  constexpr int columns = 8; // of the output, for each pass over the keys
  for (int64_t query = team.number(); query < heads * rows; query += team.count()) {
    const int64_t head = query / rows, start = head * n * d;
    const int64_t seen = causal ? min(query % rows + 1, lengths[head]) : lengths[head];
    const auto score = [&](int64_t j) {
      W dot = 0;
      for (int64_t i = 0; i < d; i++)
        dot += W(q[query * d + i]) * W(k[start + j * d + i]);
      return dot;
    };
    const W top = team.max(seen, score);
    for (int64_t first = 0; first < d; first += columns) {
      W sum = 0, totals[columns] = {};
      for (int64_t j = team.lane(); j < seen; j += team.size) {
        // Scaled first, a huge score would be fused with the subtraction, and differ from `top`.
        const W term = exp((score(j) - top) * rsqrt(W(d)));
        sum += term;
        for (int i = 0; i < columns && first + i < d; i++)
          totals[i] += term * W(v[start + j * d + first + i]);
      }
      const auto add = [](W a, W b) { return a + b; };
      sum = team.combine(sum, add);
      for (int i = 0; i < columns && first + i < d; i++) {
        const W total = team.combine(totals[i], add);
        if (team.lane() == 0)
          value[query * d + first + i] = T(total / sum);
      }
    }
  }
}

// Each round takes the best logit of those that rank after the one before, so none comes twice.
template <typename T>
__global__ void route(Team team, const T *x, int64_t rows, int64_t n, int64_t k, T *value,
                      int64_t *index) {
  using W = Wide<T>;
  for (int64_t row = team.number(); row < rows; row += team.count()) {
    const T *own = x + row * n;
    const W top = team.max(n, [&](int64_t i) { return W(own[i]); });
    const W sum = team.sum(n, [&](int64_t i) { return std::exp(W(own[i]) - top); });
    Best<W> last = {0, -1};
    for (int64_t round = 0; round < k; round++) {
      Best<W> best = {0, -1};
      for (int64_t i = team.lane(); i < n; i += team.size) {
        const Best<W> each = {W(own[i]), i};
        if (round == 0 || (i != last.index && better(last, each, true).index == last.index))
          best = better(best, each, true);
      }
      for (int step = team.size / 2; step > 0; step /= 2)
        best = better(
            best, {__shfl_xor_sync(~0U, best.value, step), __shfl_xor_sync(~0U, best.index, step)},
            true);
      if (team.lane() == 0) {
        value[row * k + round] = T(exp(best.value - top) / sum);
        index[row * k + round] = best.index;
      }
      last = best;
    }
  }
}

} // namespace builtin
