// cub::DeviceSegmentedReduce, with a segment for each row, or between given offsets.
#pragma once

#include "scratch.cuh"

template <Which which, typename T>
cudaError_t reduce_segments(const T *x, int64_t count, const Offsets &offsets, T *value,
                            int64_t *index, cudaStream_t stream) {
  using Reduce = cub::DeviceSegmentedReduce;
  Scratch<cub::KeyValuePair<int, T>> pairs(count, stream);
  if (offsets.error || pairs.error)
    return offsets.error ? offsets.error : pairs.error;
  const int *begin = offsets.data, *end = offsets.data + 1;
  cudaError_t error = with_storage(stream, [&](void *storage, size_t &bytes) {
    if constexpr (which == Which::Min)
      return Reduce::Min(storage, bytes, x, value, int(count), begin, end, stream);
    else if constexpr (which == Which::Max)
      return Reduce::Max(storage, bytes, x, value, int(count), begin, end, stream);
    else if constexpr (which == Which::ArgMin)
      return Reduce::ArgMin(storage, bytes, x, pairs.data, int(count), begin, end, stream);
    else
      return Reduce::ArgMax(storage, bytes, x, pairs.data, int(count), begin, end, stream);
  });
  if (!error && (which == Which::ArgMin || which == Which::ArgMax))
    split_pairs<<<unsigned(count / 256 + 1), 256, 0, stream>>>(pairs.data, count, value, index);
  return error;
}

template <Which which, typename T>
cudaError_t segmented_reduce(const T *x, int64_t rows, int64_t n, T *value, int64_t *index,
                             cudaStream_t stream = nullptr) {
  return reduce_segments<which>(x, rows, Offsets(rows, n, nullptr, stream), value, index, stream);
}

template <Which which, typename T>
cudaError_t ragged_reduce(const T *x, const int64_t *offsets, int64_t segments, T *value,
                          int64_t *index, cudaStream_t stream = nullptr) {
  return reduce_segments<which>(x, segments, Offsets(segments, 0, offsets, stream), value, index,
                                stream);
}
