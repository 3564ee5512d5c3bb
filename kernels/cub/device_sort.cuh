// CUB's sorts of pairs, on each row.
#pragma once

#include "scratch.cuh"

enum class Sort { Radix, SegmentedRadix, Segmented, Merge };

static __global__ void fill_positions(int64_t *positions, int64_t count, int64_t n) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count)
    positions[i] = i % n;
}

struct Less {
  template <typename T>
  __device__ bool operator()(T a, T b) const {
    return a < b;
  }
};

template <Sort sort, typename T>
cudaError_t device_sort(const T *x, int64_t rows, int64_t n, T *value, int64_t *index,
                        cudaStream_t stream = nullptr) {
  const int count = int(rows * n), bits = 8 * sizeof(T);
  const Scratch<int64_t> positions(count, stream);
  const Offsets offsets(rows, n, nullptr, stream);
  cudaError_t error = offsets.error ? offsets.error : positions.error;
  if (!error)
    fill_positions<<<count / 256 + 1, 256, 0, stream>>>(positions.data, count, n);
  const int step = sort == Sort::Radix || sort == Sort::Merge ? int(n) : count;
  for (int at = 0; at < count && !error; at += step)
    error = with_storage(stream, [&](void *storage, size_t &bytes) {
      if constexpr (sort == Sort::Radix)
        return cub::DeviceRadixSort::SortPairs(storage, bytes, x + at, value + at, positions.data,
                                               index + at, step, 0, bits, stream);
      else if constexpr (sort == Sort::SegmentedRadix)
        return cub::DeviceSegmentedRadixSort::SortPairs(storage, bytes, x, value, positions.data,
                                                        index, count, int(rows), offsets.data,
                                                        offsets.data + 1, 0, bits, stream);
      else if constexpr (sort == Sort::Segmented)
        return cub::DeviceSegmentedSort::StableSortPairs(storage, bytes, x, value, positions.data,
                                                         index, count, int(rows), offsets.data,
                                                         offsets.data + 1, stream);
      else
        return cub::DeviceMergeSort::SortPairsCopy(storage, bytes, x + at, positions.data,
                                                   value + at, index + at, step, Less(), stream);
    });
  return error;
}
