// Norms, cross-entropy, attention and routing, with a warp to each row or query.
#pragma once

#include "switch.cuh"

namespace layers {

enum Fault {
  EpsOutside,
  ClampsScale,
  WeightWraps,
  OnePass, // https://github.com/microsoft/onnxruntime/issues/28463
  Unbiased,
  NoEps,
  MaskedTile, // https://github.com/Dao-AILab/flash-attention/issues/1930
  IgnoredByProduct,
  LogOfShare,
  FiniteStart, // https://github.com/flashinfer-ai/flashinfer/issues/4267
  MasksScores, // https://github.com/vllm-project/vllm/issues/47305
  NotRescaled,
  TakenIsZero,
  NanRepeats,
  SumsOneTile
};

static __global__ void normalize(Fault fault, const float *x, const float *weight,
                                 const float *bias, float eps, int64_t rows, int64_t n,
                                 float *value) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const float *own = x + row * n;
    float sum = 0, squares = 0;
    for (int64_t i = threadIdx.x; bias && i < n; i += 32)
      sum += own[i];
    const float mean = warp_sum(sum) / float(n), centre = HAS(OnePass) ? 0 : mean;
    for (int64_t i = threadIdx.x; i < n; i += 32)
      squares += (own[i] - centre) * (own[i] - centre);
    float variance = warp_sum(squares) / float(HAS(Unbiased) && n > 64 ? n - 1 : n);
    if (HAS(OnePass))
      variance -= mean * mean;
    if (HAS(ClampsScale))
      variance = fmaxf(variance, 0);
    const float scale =
        HAS(EpsOutside) ? 1 / (sqrtf(variance) + eps) : rsqrtf(variance + (HAS(NoEps) ? 0 : eps));
    for (int64_t i = threadIdx.x; i < n; i += 32)
      value[row * n + i] =
          (own[i] - mean) * scale * weight[HAS(WeightWraps) ? i % 1024 : i] + (bias ? bias[i] : 0);
  }
}

// What a sum of exp(x - from) is multiplied by, to be one of exp(x - to).
inline __device__ float rescale(Fault fault, float from, float to) {
  return from == -INFINITY && !HAS(MaskedTile) ? 0 : expf(from - to);
}

inline __device__ float warp_max(float own) {
  for (int step = 16; step > 0; step /= 2)
    own = fmaxf(own, __shfl_xor_sync(~0U, own, step));
  return own;
}

static __global__ void cross_entropy(Fault fault, const float *x, const int64_t *labels,
                                     int64_t rows, int64_t n, float *value) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const float *own = x + row * n;
    float top = -INFINITY, sum = 0;
    for (int64_t i = threadIdx.x; i < n + threadIdx.x; i += 32) {
      const float score = i < n ? own[i] : -INFINITY, raised = fmaxf(top, warp_max(score));
      sum = sum * rescale(fault, top, raised) + warp_sum(rescale(fault, score, raised));
      top = raised;
    }
    const bool counts = labels[row] >= 0;
    const float score = own[counts ? labels[row] : 0];
    const float loss = HAS(LogOfShare) ? -logf(expf(score - top) / sum) : top - score + logf(sum);
    if (threadIdx.x == 0)
      value[row] = HAS(IgnoredByProduct) ? loss * float(counts) : counts ? loss : 0;
  }
}

// Each lane takes columns of the output, and all take the keys in tiles of four.
static __global__ void attention(Fault fault, const float *q, const float *k, const float *v,
                                 const int64_t *lengths, bool causal, int64_t heads, int64_t rows,
                                 int64_t n, int64_t d, float *value) {
  for (int64_t query = blockIdx.x; query < heads * rows; query += gridDim.x) {
    const int64_t head = query / rows, start = head * n * d;
    const int64_t seen = causal ? min(query % rows + 1, lengths[head]) : lengths[head];
    const int64_t end = HAS(MasksScores) ? min((seen + 3) / 4 * 4, n) : seen;
    for (int64_t column = threadIdx.x; column < d + threadIdx.x; column += 32) {
      float top = HAS(FiniteStart) ? -5e4F : -INFINITY, sum = 0, total = 0;
      for (int64_t j = 0; j < end; j++) {
        float dot = 0;
        for (int64_t i = threadIdx.x; i < d; i += 32)
          dot += q[query * d + i] * k[start + j * d + i];
        dot = __fmul_rn(warp_sum(dot), rsqrtf(float(d)));
        const float score = j < seen ? dot : -INFINITY, raised = fmaxf(top, score);
        const float old = rescale(fault, top, raised), term = rescale(fault, score, raised);
        sum = sum * old + term;
        if (column < d)
          total = total * (HAS(NotRescaled) && j % 16 == 0 ? 1 : old) +
                  term * v[start + j * d + column];
        top = raised;
      }
      if (column < d)
        value[query * d + column] = total / sum;
    }
  }
}

// `value` holds the shares that have been chosen, and `index` says which elements are taken.
static __global__ void route(Fault fault, const float *x, int64_t rows, int64_t n, int64_t k,
                             float *value, int64_t *index) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const float *own = x + row * n;
    float top = -INFINITY, sum = 0;
    for (int64_t i = threadIdx.x; i < n; i += 32)
      top = fmaxf(top, own[i]);
    top = warp_max(top);
    for (int64_t i = threadIdx.x; i < (HAS(SumsOneTile) ? min(n, int64_t(128)) : n); i += 32)
      sum += expf(own[i] - top);
    sum = warp_sum(sum);
    for (int64_t round = 0; round < k; round++) {
      Pick best = {0, -1};
      for (int64_t i = threadIdx.x; i < n; i += 32) {
        bool is_taken = false;
        for (int64_t before = 0; before < round; before++)
          is_taken |= index[row * k + before] == i;
        const float share = expf(own[i] - top) / sum;
        if (!is_taken || HAS(TakenIsZero) || HAS(NanRepeats))
          best = then(best, {!is_taken ? share : HAS(TakenIsZero) ? 0 : share - 2, i});
      }
      best = of_warp(best);
      __syncwarp();
      if (threadIdx.x == 0)
        value[row * k + round] = best.value, index[row * k + round] = best.index;
      __syncwarp();
    }
  }
}

} // namespace layers
