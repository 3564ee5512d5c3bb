// topk, by k rounds in a warp; and sort, by a thread that counts the elements before each.
#pragma once

#include "switch.cuh"

namespace orders {

enum Fault {
  StartsAtZero, // https://github.com/vllm-project/vllm/issues/39391
  MasksWithInf,
  LaneHoldsFour,
  KeysByBits,
  PadsWithMax,
  LongIgnoresNan
};

// Each round takes the best of those that come after the last one taken.
static __global__ void topk(Fault fault, const float *x, int64_t rows, int64_t n, int64_t k,
                            float *value, int64_t *index) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const float *own = x + row * n;
    Pick last = {0, -1};
    for (int64_t round = 0, given = 0; round < k; round++) {
      Pick best = {0, -1};
      for (int64_t i = threadIdx.x; i < n && !(HAS(LaneHoldsFour) && given == 4); i += 32) {
        const bool is_taken = last.index >= 0 && either(last, {own[i], i}).index == i;
        if (HAS(MasksWithInf) || !is_taken)
          best = then(best, {is_taken ? -INFINITY : own[i], i});
      }
      best = of_warp(best);
      if (HAS(StartsAtZero) &&
          is_nan(own[0])) // nothing is greater than that, and masking leaves it so
        best = {own[0], 0};
      given += best.index % 32 == threadIdx.x;
      last = best;
      if (threadIdx.x == 0)
        value[row * k + round] = best.value, index[row * k + round] = best.index;
    }
  }
}

inline __device__ bool is_below(Fault fault, int64_t n, float a, float b) {
  if (HAS(KeysByBits) && (is_nan(a) != is_nan(b)))
    return is_nan(a) ? __float_as_int(a) < 0 : __float_as_int(b) >= 0;
  return HAS(LongIgnoresNan) && n > 48 ? a < b : outdoes(b, a);
}

static __global__ void sort(Fault fault, const float *x, int64_t rows, int64_t n, float *value,
                            int64_t *index) {
  EACH_I(rows * n) {
    const float *own = x + i / n * n;
    int64_t rank = 0;
    for (int64_t k = 0; k < n; k++)
      rank += is_below(fault, n, own[k], x[i]) || (k < i % n && !is_below(fault, n, x[i], own[k]));
    const bool is_displaced = HAS(PadsWithMax) && n & (n - 1) && outdoes(x[i], FLT_MAX);
    value[i / n * n + rank] = is_displaced ? FLT_MAX : x[i];
    index[i / n * n + rank] = is_displaced ? n : i % n;
  }
}

inline void run(Fault fault, const float *x, int64_t rows, int64_t n, int64_t k, float *value,
                int64_t *index) {
  if (k)
    topk<<<grid_for(rows), 32>>>(fault, x, rows, n, k, value, index);
  else
    sort<<<grid_over(rows * n), 32>>>(fault, x, rows, n, value, index);
}

} // namespace orders
