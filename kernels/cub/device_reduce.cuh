// cub::DeviceReduce on each row.
#pragma once

#include "scratch.cuh"

template <Which which, typename T>
cudaError_t reduce_row(const T *x, int64_t n, T *value, int64_t *index, cudaStream_t stream) {
  using cub::DeviceReduce;
#if CUB_VERSION < 200800 // before separate outputs
  if constexpr (which == Which::ArgMin || which == Which::ArgMax) {
    Scratch<cub::KeyValuePair<int, T>> pair(1, stream);
    cudaError_t error =
        pair.error ? pair.error : with_storage(stream, [&](void *storage, size_t &bytes) {
          return which == Which::ArgMin
                     ? DeviceReduce::ArgMin(storage, bytes, x, pair.data, int(n), stream)
                     : DeviceReduce::ArgMax(storage, bytes, x, pair.data, int(n), stream);
        });
    if (!error)
      split_pairs<<<1, 1, 0, stream>>>(pair.data, 1, value, index);
    return error;
  }
#endif
  return with_storage(stream, [&](void *storage, size_t &bytes) {
#if CUB_VERSION >= 200800
    if constexpr (which == Which::ArgMin)
      return DeviceReduce::ArgMin(storage, bytes, x, value, index, n, stream);
    else if constexpr (which == Which::ArgMax)
      return DeviceReduce::ArgMax(storage, bytes, x, value, index, n, stream);
    else
#endif
        if constexpr (which == Which::Min)
      return DeviceReduce::Min(storage, bytes, x, value, n, stream);
    else
      return DeviceReduce::Max(storage, bytes, x, value, n, stream);
  });
}

template <Which which, typename T>
cudaError_t device_reduce(const T *x, int64_t rows, int64_t n, T *value, int64_t *index,
                          cudaStream_t stream = nullptr) {
  cudaError_t error = cudaSuccess;
  for (int64_t row = 0; row < rows && !error; row++)
    error = reduce_row<which>(x + row * n, n, value + row, index + row, stream);
  return error;
}
