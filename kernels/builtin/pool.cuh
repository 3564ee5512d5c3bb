// Max pools with indices, plain and adaptive. A thread takes a window.
#pragma once

#include "best.cuh"

namespace builtin {

// Along one axis. With no window, they adapt to the sizes.
struct Windows {
  int64_t in, out, window, stride, pad;

  __device__ int64_t from(int64_t i) const {
    const int64_t at = window ? i * stride - pad : i * in / out;
    return at < 0 ? 0 : at;
  }
  __device__ int64_t to(int64_t i) const {
    const int64_t at = window ? i * stride - pad + window : ((i + 1) * in + out - 1) / out;
    return at > in ? in : at;
  }
};

template <typename T>
__global__ void pool_planes(const T *x, int64_t rows, Windows down, Windows along, T *value,
                            int64_t *index) {
  for (int64_t i = thread_number(); i < rows * down.out * along.out; i += thread_count()) {
    const T *plane = x + i / (down.out * along.out) * down.in * along.in;
    const int64_t oh = i / along.out % down.out, ow = i % along.out;
    Best<Wide<T>> best = {0, -1};
    for (int64_t h = down.from(oh); h < down.to(oh); h++)
      for (int64_t w = along.from(ow); w < along.to(ow); w++)
        best = better(best, {Wide<T>(plane[h * along.in + w]), h * along.in + w}, true);
    value[i] = T(best.value);
    index[i] = best.index;
  }
}

template <typename T>
void pool(const T *x, int64_t rows, Windows down, Windows along, T *value, int64_t *index,
          cudaStream_t stream = nullptr) {
  pool_planes<<<blocks_for(rows * down.out * along.out, 512), 64, 0, stream>>>(x, rows, down, along,
                                                                               value, index);
}

} // namespace builtin
