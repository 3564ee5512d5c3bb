// cub::DeviceScan on each row.
#pragma once

#include "scratch.cuh"

template <bool IsMax>
struct Better {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return (IsMax ? a < b : b < a) ? b : a;
  }
};

template <typename T>
cudaError_t device_scan(const T *x, int64_t rows, int64_t n, bool is_max, T *value,
                        cudaStream_t stream = nullptr) {
  cudaError_t error = cudaSuccess;
  for (int64_t at = 0; at < rows * n && !error; at += n)
    error = with_storage(stream, [&](void *storage, size_t &bytes) {
      const auto scan = [&](auto better) {
        return cub::DeviceScan::InclusiveScan(storage, bytes, x + at, value + at, better, int(n),
                                              stream);
      };
      return is_max ? scan(Better<true>()) : scan(Better<false>());
    });
  return error;
}
