// Four usual kernels, with a block of 256 threads for each row. speed.py has the same in OpenCL,
// Numba and Triton.
#include <cmath>

namespace {

template <bool IsMax>
__device__ float combine(float a, float b) {
  return IsMax ? fmaxf(a, b) : a + b;
}

template <bool IsMax>
__device__ float of_block(float own) {
  __shared__ float of_warps[8];
  for (int step = 16; step > 0; step /= 2)
    own = combine<IsMax>(own, __shfl_xor_sync(~0U, own, step));
  if (threadIdx.x % 32 == 0)
    of_warps[threadIdx.x / 32] = own;
  __syncthreads();
  own = of_warps[0];
  for (int warp = 1; warp < 8; warp++)
    own = combine<IsMax>(own, of_warps[warp]);
  return own;
}

__global__ void row_max(const float *x, const float *, int n, float *y) {
  float top = -INFINITY;
  for (int i = threadIdx.x; i < n; i += 256)
    top = fmaxf(top, x[blockIdx.x * n + i]);
  top = of_block<true>(top);
  if (threadIdx.x == 0)
    y[blockIdx.x] = top;
}

__global__ void rms_norm(const float *x, const float *weight, int n, float *y) {
  x += blockIdx.x * n, y += blockIdx.x * n;
  float squares = 0;
  for (int i = threadIdx.x; i < n; i += 256)
    squares += x[i] * x[i];
  const float scale = rsqrtf(of_block<false>(squares) / n + 1e-5F);
  for (int i = threadIdx.x; i < n; i += 256)
    y[i] = x[i] * scale * weight[i];
}

// The label is 0.
__global__ void cross_entropy(const float *x, const float *, int n, float *y) {
  x += blockIdx.x * n;
  float top = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < n; i += 256)
    top = fmaxf(top, x[i]);
  top = of_block<true>(top);
  for (int i = threadIdx.x; i < n; i += 256)
    sum += expf(x[i] - top);
  sum = of_block<false>(sum);
  if (threadIdx.x == 0)
    y[blockIdx.x] = top - x[0] + logf(sum);
}

// One query of 16 numbers. `keys` is 16 by n, and is the values too.
__global__ void attention(const float *queries, const float *keys, int n, float *y) {
  __shared__ float scores[4096];
  float top = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < n; i += 256) {
    float score = 0;
    for (int d = 0; d < 16; d++)
      score += queries[blockIdx.x * n + d] * keys[d * n + i];
    top = fmaxf(top, scores[i] = score / 4);
  }
  top = of_block<true>(top);
  for (int i = threadIdx.x; i < n; i += 256)
    sum += scores[i] = expf(scores[i] - top);
  sum = of_block<false>(sum);
  for (int d = threadIdx.x / 32; d < 16; d += 8) {
    float total = 0;
    for (int i = threadIdx.x % 32; i < n; i += 32)
      total += scores[i] * keys[d * n + i];
    for (int step = 16; step > 0; step /= 2)
      total += __shfl_xor_sync(~0U, total, step);
    if (threadIdx.x % 32 == 0)
      y[blockIdx.x * 16 + d] = total / sum;
  }
}

} // namespace

extern "C" void nanfuzz_launch(int which, const float *x, const float *w, int rows, int n,
                               float *y) {
  const decltype(&row_max) kernels[] = {row_max, rms_norm, cross_entropy, attention};
  kernels[which]<<<rows, 256>>>(x, w, n, y);
}
