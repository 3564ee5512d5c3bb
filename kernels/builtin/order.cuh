// A stable sort of each row, of which top-k and the k-th value take a part. NaN is greatest.
#pragma once

#include "best.cuh"

namespace builtin {

// A total order, since no two positions are equal.
template <typename T>
__device__ bool comes_before(const T *x, int a, int b, bool descends) {
  const Wide<T> low = Wide<T>(x[descends ? b : a]), high = Wide<T>(x[descends ? a : b]);
  return outdoes(high, low, true) || (!outdoes(low, high, true) && a < b);
}

// A bitonic network in which every comparison points one way. It needs no padding, so no value has
// to stand for "after all others": a partner past the end is just left out.
template <typename T>
__global__ void sort_rows(const T *x, int64_t rows, int n, int first, int count, bool descends,
                          int *order, T *value, int64_t *index) {
  order += int64_t(blockIdx.x) * n;
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const T *own = x + row * n;
    for (int i = int(threadIdx.x); i < n; i += int(blockDim.x))
      order[i] = i;
    __syncthreads();
    for (int size = 2; size < 2 * n; size *= 2) {
      for (int step = size / 2; step > 0; step /= 2) {
        for (int i = int(threadIdx.x); i < n; i += int(blockDim.x)) {
          const int partner = i ^ (2 * step == size ? size - 1 : step);
          if (partner > i && partner < n && comes_before(own, order[partner], order[i], descends)) {
            const int held = order[i];
            order[i] = order[partner];
            order[partner] = held;
          }
        }
        __syncthreads();
      }
    }
    for (int i = int(threadIdx.x); i < count; i += int(blockDim.x)) {
      value[row * count + i] = own[order[first + i]];
      index[row * count + i] = order[first + i];
    }
    __syncthreads();
  }
}

// Gives `count` of each row's sorted elements, from `first` on.
template <typename T>
void sort(const T *x, int64_t rows, int64_t n, int64_t first, int64_t count, bool descends,
          T *value, int64_t *index, cudaStream_t stream = nullptr) {
  const unsigned blocks = blocks_for(rows, 1),
                 threads = unsigned(std::min<int64_t>((n + 15) / 16, 256));
  int *order = nullptr;
  if (cudaMallocAsync(&order, blocks * n * sizeof *order, stream))
    return;
  sort_rows<<<blocks, threads, 0, stream>>>(x, rows, int(n), int(first), int(count), descends,
                                            order, value, index);
  cudaFreeAsync(order, stream);
}

} // namespace builtin
