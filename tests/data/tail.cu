// A user's kernel. Rows of 512 or more are read four at a time, and the n % 4 tail loses NaN.
#include <cstdint>
#include <cuda_runtime.h>
#include <math.h>

#ifndef FIXED
#define FIXED 0
#endif

struct Best {
  float value;
  int64_t index;
};

__device__ Best better(Best a, Best b) {
  if (a.index < 0 || b.index < 0)
    return a.index < 0 ? b : a;
  if (isnan(a.value) != isnan(b.value))
    return isnan(a.value) ? a : b;
  if (a.value > b.value || a.value < b.value)
    return a.value > b.value ? a : b;
  return a.index < b.index ? a : b;
}

template <int Threads>
__global__ void partial_max(const float *x, int64_t n, Best *partial) {
  __shared__ Best shared[Threads];
  const float *row = x + blockIdx.x * n;
  const int64_t body = n >= 512 ? n - n % 4 : n;
  Best best = {0, -1};
  for (int64_t i = threadIdx.x; i < body; i += Threads)
    best = better(best, {row[i], i});
  const int64_t tail = body + threadIdx.x;
  if (tail < n && (FIXED || !isnan(row[tail])))
    best = better(best, {row[tail], tail});
  shared[threadIdx.x] = best;
  __syncthreads();
  for (unsigned half = Threads / 2; half > 0; half /= 2) {
    if (threadIdx.x < half)
      shared[threadIdx.x] = better(shared[threadIdx.x], shared[threadIdx.x + half]);
    __syncthreads();
  }
  if (threadIdx.x == 0)
    partial[blockIdx.x] = shared[0];
}

__global__ void unpack(const Best *partial, int64_t rows, float *value, int64_t *index) {
  int64_t row = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
  if (row < rows) {
    value[row] = partial[row].value;
    index[row] = partial[row].index;
  }
}

void row_max(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  Best *partial;
  cudaMalloc(&partial, rows * sizeof(Best));
  partial_max<32><<<rows, 32>>>(x, n, partial);
  unpack<<<(rows + 31) / 32, 32>>>(partial, rows, value, index);
  cudaFree(partial);
}
