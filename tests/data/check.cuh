// Checks for programs that run on the CPU runner and on a GPU. The seed of the runner's schedule is
// the number of arguments.
#pragma once

#include <cstdint>
#include <cstdio>
#include <vector>

#ifdef __NANFUZZ_RUNNER__
extern "C" void nf_runner_seed(uint32_t);
#else
inline void nf_runner_seed(uint32_t) {}
#endif

__managed__ unsigned checks, failures;

#define CHECK(...) check((__VA_ARGS__), __LINE__)
__host__ __device__ inline void check(bool holds, int line) {
#ifdef __CUDA_ARCH__
  atomicAdd(&checks, 1);
  if (!holds && atomicAdd(&failures, 1) < 20)
#else
  cudaDeviceSynchronize();
  checks++;
  if (!holds && failures++ < 20)
#endif
    printf("line %d fails\n", line);
}

template <typename T>
T *to_device(const std::vector<T> &host) {
  T *copy = nullptr;
  cudaMalloc(&copy, host.size() * sizeof(T));
  cudaMemcpy(copy, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
  return copy;
}

template <typename T>
std::vector<T> to_host(const T *device, size_t count) {
  std::vector<T> copy(count);
  cudaMemcpy(copy.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost);
  return copy;
}

inline int finish() {
  CHECK(cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess);
  printf("%u checks, %u failed\n", checks, failures);
  return failures != 0;
}
