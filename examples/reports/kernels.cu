// Small kernels with the faults of public bug reports, written from their descriptions. Each is
// right if FIXED is set in the environment.
#include <cstdint>
#include <cstdlib>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

static const bool fixed = getenv("FIXED");

__device__ float warp_sum(float x) {
  for (int step = 16; step; step /= 2)
    x += __shfl_xor_sync(~0U, x, step);
  return x;
}

__device__ float warp_max(float x) {
  for (int step = 16; step; step /= 2)
    x = fmaxf(x, __shfl_xor_sync(~0U, x, step));
  return x;
}

__device__ unsigned key_of(float x) {
  const unsigned bits = __float_as_uint(x + 0.0F);
  return bits >> 31 ? ~bits : bits | 1U << 31;
}

// Picks by the key's top byte, and refines among the candidates that fit in a buffer.
__global__ void radix_top_k(bool fixed, const float *x, int n, int k, int *index) {
  constexpr int capacity = 4096;
  __shared__ int counts[256], candidates[capacity];
  for (int &count : counts)
    count = 0;
  for (int i = 0; i < n; i++)
    counts[key_of(x[i]) >> 24]++;
  int bin = 255, taken = 0, held = 0;
  for (int left = k; counts[bin] < left; bin--)
    left -= counts[bin];
  for (int i = 0; i < n; i++) {
    if (int(key_of(x[i]) >> 24) > bin)
      index[taken++] = i;
    else if (int(key_of(x[i]) >> 24) == bin && held < capacity)
      candidates[held++] = i;
  }
  const int count = fixed ? n : held;
  auto at = [&](int i) { return fixed ? i : candidates[i]; };
  auto is_in_bin = [&](int i) { return int(key_of(x[at(i)]) >> 24) == bin; };
  unsigned bar = unsigned(bin) << 24;
  for (unsigned bit = 1U << 23; bit; bit /= 2) {
    int above = 0;
    for (int i = 0; i < count; i++)
      above += is_in_bin(i) && key_of(x[at(i)]) >= (bar | bit);
    bar |= above >= k - taken ? bit : 0;
  }
  for (int ties = 0; ties < 2; ties++)
    for (int i = 0; i < count && taken < k; i++)
      if (is_in_bin(i) && (ties ? key_of(x[at(i)]) == bar : key_of(x[at(i)]) > bar))
        index[taken++] = at(i);
}

// A NaN stands for a missing value.
__global__ void grouped_sum(bool fixed, const float *x, const int *offsets, float *sums) {
  float sum = 0;
  for (int i = offsets[blockIdx.x] + threadIdx.x; i < offsets[blockIdx.x + 1]; i += 32)
    sum += fixed && isnan(x[i]) ? 0 : x[i];
  sum = warp_sum(sum);
  if (!threadIdx.x)
    sums[blockIdx.x] = sum;
}

__global__ void layer_norm(bool fixed, const float *x, const float *gain, const float *bias,
                           float eps, int n, float *y) {
  x += size_t(blockIdx.x) * n, y += size_t(blockIdx.x) * n;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < n; i += 32)
    sum += x[i];
  const float mean = warp_sum(sum) / n;
  for (int i = threadIdx.x; i < n; i += 32)
    squares += fixed ? (x[i] - mean) * (x[i] - mean) : x[i] * x[i];
  const float variance = warp_sum(squares) / n - (fixed ? 0 : mean * mean);
  for (int i = threadIdx.x; i < n; i += 32)
    y[i] = (x[i] - mean) * rsqrtf(variance + eps) * gain[i] + bias[i];
}

__global__ void merge_moments(bool fixed, const int *counts, const double *means, const double *m2s,
                              int n, double *m2) {
  double count = 0, mean = 0;
  *m2 = 0;
  for (int i = 0; i < n; i++) {
    const double delta = means[i] - mean, total = count + counts[i];
    *m2 += m2s[i] + (fixed && !count ? 0 : delta * delta * count * counts[i] / total);
    mean += delta * (counts[i] / total);
    count = total;
  }
}

__global__ void cross_entropy(bool fixed, const float *x, const int *labels, int n, float *loss) {
  constexpr int tile = 16384;
  x += size_t(blockIdx.x) * n;
  float max = -INFINITY, sum = 0;
  for (int start = 0; start < n; start += tile) {
    const int end = min(start + tile, n);
    float top = max, part = 0;
    for (int i = start + threadIdx.x; i < end; i += 32)
      top = fmaxf(top, x[i]);
    top = warp_max(top);
    const float base = fixed && top == -INFINITY ? 0 : top;
    for (int i = start + threadIdx.x; i < end; i += 32)
      part += expf(x[i] - base);
    sum = sum * expf(max - base) + warp_sum(part);
    max = top;
  }
  if (!threadIdx.x)
    loss[blockIdx.x] = max - x[labels[blockIdx.x]] + logf(sum);
}

__global__ void jensen_shannon(bool fixed, const float *log_q, const float *log_p, float beta,
                               int n, float *loss) {
  float sum = 0;
  for (size_t i = size_t(blockIdx.x) * n + threadIdx.x; i < size_t(blockIdx.x + 1) * n; i += 32) {
    const float q = expf(log_q[i]), p = expf(log_p[i]), m = beta * p + (1 - beta) * q;
    sum += beta * p * log_p[i] + (1 - beta) * q * log_q[i] - (fixed && m == 0 ? 0 : m * logf(m));
  }
  sum = warp_sum(sum);
  if (!threadIdx.x)
    loss[blockIdx.x] = sum;
}

enum Flaw { none, finite_start, unguarded_rescale, loads_masked_values };

// One query, over `count` slots in tiles of 16. `slot` gives a key's place, or -1 for none; and
// `readable` is how many slots have values that a masked load may touch.
template <class Slot>
__device__ void attend(Flaw flaw, const float *q, const float *k, const float *v, int d, int count,
                       Slot slot, float *out) {
  for (int c = threadIdx.x; c < d; c += blockDim.x) {
    float max = flaw == finite_start ? -5e4F : -INFINITY, sum = 0, total = 0;
    for (int start = 0; start < count; start += 16) {
      float scores[16], top = max;
      for (int j = 0; j < 16; j++) {
        const int at = start + j < count ? slot(start + j) : -1;
        scores[j] = at < 0 ? -INFINITY : 0;
        for (int i = 0; at >= 0 && i < d; i++)
          scores[j] += q[i] * k[at * d + i] * rsqrtf(d);
        top = fmaxf(top, scores[j]);
      }
      const float base = top == -INFINITY && flaw != unguarded_rescale ? 0 : top;
      sum *= expf(max - base), total *= expf(max - base), max = top;
      for (int j = 0; j < 16 && start + j < count; j++) {
        const int at = flaw == loads_masked_values ? start + j : slot(start + j);
        sum += expf(scores[j] - base);
        total += expf(scores[j] - base) * (at < 0 ? 0 : v[at * d + c]);
      }
    }
    out[c] = sum == 0 ? 0 : total / sum;
  }
}

__global__ void attention(bool fixed, const float *q, const float *k, const float *v, int n, int d,
                          float *out) {
  attend(
      fixed ? none : finite_start, q + blockIdx.x * d, k, v, d, n, [](int j) { return j; },
      out + blockIdx.x * d);
}

__global__ void sparse_attention(bool fixed, const float *q, const float *k, const float *v,
                                 const int *chosen, int count, int d, float *out) {
  attend(
      fixed ? none : unguarded_rescale, q, k, v, d, count, [=](int j) { return chosen[j]; }, out);
}

__global__ void paged_attention(bool fixed, const float *q, const float *k, const float *v,
                                const int *length, int d, float *out) {
  attend(
      fixed ? none : loads_masked_values, q, k, v, d, (*length + 15) / 16 * 16,
      [=](int j) { return j < *length ? j : -1; }, out);
}

// Draws from the k greatest probabilities.
__global__ void sample_top_k(bool fixed, const float *probs, float u, int k, int n, int *token) {
  __shared__ int last_valid;
  if (fixed)
    last_valid = 0;
  auto is_kept = [&](int i) {
    int greater = 0;
    for (int j = 0; j < n; j++)
      greater += probs[j] > probs[i];
    return probs[i] > 0 && greater < k;
  };
  float total = 0, sum = 0;
  for (int i = 0; i < n; i++)
    total += is_kept(i) ? probs[i] : 0;
  for (int i = 0; i < n && sum <= u * total; i++)
    if (is_kept(i))
      sum += probs[last_valid = i];
  *token = *(volatile int *)&last_valid;
}

// `random` stands for the hashes of a seed and each column.
__global__ void gumbel_max(bool fixed, const float *log_p, const unsigned *random, int n,
                           int *token) {
  float best = -INFINITY;
  *token = 0;
  for (int i = 0; i < n; i++) {
    const float u = fminf(random[i] / 4294967295.0F, fixed ? 1 - 0x1p-24F : 1);
    const float score = log_p[i] - logf(-logf(fmaxf(u, 0x1p-32F)));
    if (!(score <= best) && !isnan(best))
      best = score, *token = i;
  }
}

// The weights of all experts, which add up to 1.
__global__ void sigmoid_gate(bool fixed, const float *logits, int n, float *weights) {
  logits += size_t(blockIdx.x) * n, weights += size_t(blockIdx.x) * n;
  float shift = -INFINITY, sum = 0;
  for (int i = 0; i < n; i++)
    shift = fminf(fmaxf(shift, logits[i]), 0);
  for (int i = 0; i < n; i++)
    sum += weights[i] = !fixed ? 1 / (1 + expf(-logits[i]))
                               : expf(fminf(logits[i], 0) - shift) / (1 + expf(-fabsf(logits[i])));
  for (int i = 0; i < n; i++)
    weights[i] /= sum;
}

// A warp takes the k best of 32 experts, by logit plus bias. A NaN ranks last.
__global__ void top_k_experts(bool fixed, const float *logits, const float *bias, int k, int *ids) {
  const float logit = isnan(logits[threadIdx.x]) && !fixed ? -3e38F : logits[threadIdx.x];
  float score = logit + bias[threadIdx.x];
  score = fixed && !(score > -3e38F) ? -3e38F : score;
  for (int round = 0; round < k; round++) {
    float best = score;
    int expert = threadIdx.x;
    for (int step = 16; step; step /= 2) {
      const float other = __shfl_xor_sync(~0U, best, step);
      const int its = __shfl_xor_sync(~0U, expert, step);
      if (other > best || (other == best && its < expert))
        best = other, expert = its;
    }
    if (expert == int(threadIdx.x))
      ids[round] = expert, score = -INFINITY;
    __syncwarp();
  }
}

// Each block of 32 gets a power of two for its scale, which may be subnormal.
__global__ void quantize_mxfp8(bool fixed, const __nv_bfloat16 *x, __nv_fp8_e4m3 *codes,
                               uint8_t *exponents) {
  const float own = x[blockIdx.x * 32 + threadIdx.x], top = warp_max(fabsf(own));
  const int exponent = top ? max(ilogbf(top) - 7, -127) : -127;
  float inverse = ldexpf(1, -exponent);
  if (!fixed && top)
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(ldexpf(1, exponent)));
  codes[blockIdx.x * 32 + threadIdx.x] = __nv_fp8_e4m3(own * inverse);
  if (!threadIdx.x)
    exponents[blockIdx.x] = exponent + 127;
}

__global__ void cumprod_backward(bool fixed, const float *x, const float *y, const float *dy, int n,
                                 float *dx) {
  float tail = 0;
  for (int i = n - 1; i >= 0; i--) {
    tail = fixed ? dy[i] + (i + 1 < n ? x[i + 1] * tail : 0) : tail + y[i] * dy[i];
    dx[i] = fixed ? (i ? y[i - 1] : 1) * tail : tail / x[i];
  }
}
