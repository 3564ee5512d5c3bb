// cub::DeviceSegmentedReduce, with a segment for each row.
#pragma once

#include "scratch.cuh"

static __global__ void fill_offsets(int *offsets, int64_t rows, int64_t n) {
  int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i <= rows)
    offsets[i] = int(i * n);
}

// Offsets are ints, so rows * n must fit in one.
template <Which which, typename T>
cudaError_t segmented_reduce(const T *x, int64_t rows, int64_t n, T *value, int64_t *index,
                             cudaStream_t stream = nullptr) {
  using Reduce = cub::DeviceSegmentedReduce;
  const unsigned blocks = unsigned(rows / 256 + 1);
  Scratch<int> offsets(rows + 1, stream);
  Scratch<cub::KeyValuePair<int, T>> pairs(rows, stream);
  if (offsets.error || pairs.error)
    return offsets.error ? offsets.error : pairs.error;
  fill_offsets<<<blocks, 256, 0, stream>>>(offsets.data, rows, n);
  const int *begin = offsets.data, *end = offsets.data + 1;
  cudaError_t error = with_storage(stream, [&](void *storage, size_t &bytes) {
    if constexpr (which == Which::Min)
      return Reduce::Min(storage, bytes, x, value, int(rows), begin, end, stream);
    else if constexpr (which == Which::Max)
      return Reduce::Max(storage, bytes, x, value, int(rows), begin, end, stream);
    else if constexpr (which == Which::ArgMin)
      return Reduce::ArgMin(storage, bytes, x, pairs.data, int(rows), begin, end, stream);
    else
      return Reduce::ArgMax(storage, bytes, x, pairs.data, int(rows), begin, end, stream);
  });
  if (!error && (which == Which::ArgMin || which == Which::ArgMax))
    split_pairs<<<blocks, 256, 0, stream>>>(pairs.data, rows, value, index);
  return error;
}
