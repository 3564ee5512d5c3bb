#pragma once

__global__ void relu_kernel(const float *x, long n, float *y) {
  for (long i = threadIdx.x; i < n; i += blockDim.x)
    y[i] = x[i] < 0 ? 0 : x[i];
}
