// CUB's sums: of each row, running along each row, and between given offsets.
#pragma once

#include "scratch.cuh"

inline cudaError_t device_sums(const float *x, int64_t rows, int64_t n, bool is_running,
                               float *value, cudaStream_t stream = nullptr) {
  cudaError_t error = cudaSuccess;
  for (int64_t row = 0; row < rows && !error; row++)
    error = with_storage(stream, [&](void *storage, size_t &bytes) {
      return is_running
                 ? cub::DeviceScan::InclusiveSum(storage, bytes, x + row * n, value + row * n,
                                                 int(n), stream)
                 : cub::DeviceReduce::Sum(storage, bytes, x + row * n, value + row, int(n), stream);
    });
  return error;
}

inline cudaError_t ragged_sums(const float *x, const int64_t *offsets, int64_t segments,
                               float *value, cudaStream_t stream = nullptr) {
  return with_storage(stream, [&](void *storage, size_t &bytes) {
    return cub::DeviceSegmentedReduce::Sum(storage, bytes, x, value, int(segments), offsets,
                                           offsets + 1, stream);
  });
}
