// Written for NVRTC, where a function needs no __device__.
#pragma once

#include "best.hpp"

template <typename T>
__global__ void row_max(const T *x, long n, T *value) {
  own::Best<T> best(x[blockIdx.x * n]);
  for (long i = 1; i < n; i++)
    best(x[blockIdx.x * n + i]);
  value[blockIdx.x] = best.value;
}
