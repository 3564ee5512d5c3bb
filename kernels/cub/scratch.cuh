// Device memory for the length of one call, and CUB's two-step way of asking for it.
#pragma once

#include <cstdint>
#include <cub/cub.cuh>

enum class Which { Min, Max, ArgMin, ArgMax };

template <typename T>
class Scratch {
public:
  Scratch(size_t count, cudaStream_t stream)
      : stream(stream), error(cudaMallocAsync(&data, count * sizeof(T) + 1, stream)) {}
  Scratch(const Scratch &) = delete;
  ~Scratch() {
    if (error == cudaSuccess)
      cudaFreeAsync(data, stream);
  }

  T *data = nullptr;
  const cudaStream_t stream;
  const cudaError_t error;
};

static __global__ void fill_offsets(int *offsets, int64_t count, int64_t n, const int64_t *given) {
  int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i <= count)
    offsets[i] = int(given ? given[i] : i * n);
}

// Those that are given; or else of rows of n. They must fit in an int.
struct Offsets : Scratch<int> {
  Offsets(int64_t count, int64_t n, const int64_t *given, cudaStream_t stream)
      : Scratch<int>(count + 1, stream) {
    if (!error)
      fill_offsets<<<unsigned(count / 256 + 1), 256, 0, stream>>>(data, count, n, given);
  }
};

// `call(storage, bytes)` first only sets `bytes`.
template <typename Call>
cudaError_t with_storage(cudaStream_t stream, Call call) {
  size_t bytes = 0;
  if (cudaError_t error = call(nullptr, bytes))
    return error;
  Scratch<char> storage(bytes, stream);
  return storage.error ? storage.error : call(storage.data, bytes);
}

template <typename T>
__global__ void split_pairs(const cub::KeyValuePair<int, T> *pairs, int64_t count, T *value,
                            int64_t *index) {
  int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count) {
    value[i] = pairs[i].value;
    index[i] = pairs[i].key;
  }
}
