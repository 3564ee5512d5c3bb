// The runtime API. Work is done when it is asked for, so streams and events only have to exist.
#pragma once

#include <runner/runner.h>

enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
};
using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st *;
using cudaEvent_t = struct CUevent_st *;
#define cudaStreamLegacy (cudaStream_t{})
#define cudaStreamPerThread (cudaStream_t{})
enum { cudaStreamDefault, cudaStreamNonBlocking };
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};
enum { cudaHostAllocDefault };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1 };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaDeviceAttr {
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrMaxThreadsPerBlock,
  cudaDevAttrMaxThreadsPerMultiProcessor,
  cudaDevAttrWarpSize,
  cudaDevAttrMaxSharedMemoryPerBlock,
  cudaDevAttrMaxGridDimX,
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor,
  cudaDevAttrMaxSharedMemoryPerBlockOptin,
};

// A small GPU, since blocks are dear here.
#ifndef NANFUZZ_MULTIPROCESSORS
#define NANFUZZ_MULTIPROCESSORS 4
#endif

struct cudaDeviceProp {
  char name[256] = "nanfuzz CPU runner";
  int multiProcessorCount = NANFUZZ_MULTIPROCESSORS;
  int maxThreadsPerBlock = 1024, maxThreadsPerMultiProcessor = 2048;
  int warpSize = 32, major = 9, minor = 0;
  int maxGridSize[3] = {INT_MAX, 65535, 65535}, maxThreadsDim[3] = {1024, 1024, 64};
  size_t totalGlobalMem = size_t(8) << 30, sharedMemPerBlock = 48 << 10,
         sharedMemPerBlockOptin = 227 << 10;
};

namespace nf_runner {
inline cudaError_t last_error;
inline cudaError_t fail(cudaError_t error) { return last_error = error; }
template <typename T, typename U>
cudaError_t give(T *out, const U &value) {
  *out = value;
  return cudaSuccess;
}
} // namespace nf_runner

inline cudaError_t cudaPeekAtLastError() { return nf_runner::last_error; }
inline cudaError_t cudaGetLastError() {
  cudaError_t error = nf_runner::last_error;
  nf_runner::last_error = cudaSuccess;
  return error;
}
inline const char *cudaGetErrorString(cudaError_t error) {
  return error == cudaSuccess                     ? "no error"
         : error == cudaErrorMemoryAllocation     ? "out of memory"
         : error == cudaErrorInvalidConfiguration ? "invalid configuration argument"
                                                  : "invalid argument";
}
inline const char *cudaGetErrorName(cudaError_t error) { return cudaGetErrorString(error); }

template <typename T>
cudaError_t cudaMalloc(T **pointer, size_t bytes) {
  *pointer = static_cast<T *>(bytes ? nf_runner_malloc(bytes) : nullptr);
  return *pointer || !bytes ? cudaSuccess : nf_runner::fail(cudaErrorMemoryAllocation);
}
template <typename T>
cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaStream_t) {
  return cudaMalloc(pointer, bytes);
}
template <typename T>
cudaError_t cudaMallocManaged(T **pointer, size_t bytes, unsigned = 1) {
  return cudaMalloc(pointer, bytes);
}
template <typename T>
cudaError_t cudaMallocHost(T **pointer, size_t bytes, unsigned = 0) {
  return cudaMalloc(pointer, bytes);
}
#define cudaHostAlloc cudaMallocHost
inline cudaError_t cudaFree(void *pointer) {
  free(pointer);
  return cudaSuccess;
}
inline cudaError_t cudaFreeAsync(void *pointer, cudaStream_t) { return cudaFree(pointer); }
inline cudaError_t cudaFreeHost(void *pointer) { return cudaFree(pointer); }

inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                                   cudaStream_t = nullptr) {
  if (bytes)
    memmove(to, from, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, bytes, kind);
}
inline cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t = nullptr) {
  if (bytes)
    memset(to, byte, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaMemset(void *to, int byte, size_t bytes) {
  return cudaMemsetAsync(to, byte, bytes);
}
template <typename T>
cudaError_t cudaMemcpyToSymbol(T &symbol, const void *from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyDefault) {
  return cudaMemcpy((char *)&symbol + offset, from, bytes, kind);
}
template <typename T>
cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDefault) {
  return cudaMemcpy(to, (const char *)&symbol + offset, bytes, kind);
}
template <typename T>
cudaError_t cudaGetSymbolAddress(void **pointer, const T &symbol) {
  return nf_runner::give(pointer, (void *)&symbol);
}

inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaDeviceReset() { return cudaSuccess; }
inline cudaError_t cudaStreamCreate(cudaStream_t *stream) {
  return nf_runner::give(stream, nullptr);
}
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
  return cudaStreamCreate(stream);
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0) {
  return cudaSuccess;
}
inline cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaEventCreate(cudaEvent_t *event) { return nf_runner::give(event, nullptr); }
inline cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t = nullptr) { return cudaSuccess; }
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }
inline cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t, cudaEvent_t) {
  return nf_runner::give(ms, 0.0F);
}
inline cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }

inline cudaError_t cudaGetDevice(int *device) { return nf_runner::give(device, 0); }
inline cudaError_t cudaGetDeviceCount(int *count) { return nf_runner::give(count, 1); }
inline cudaError_t cudaSetDevice(int device) {
  return device == 0 ? cudaSuccess : nf_runner::fail(cudaErrorInvalidValue);
}
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
  return nf_runner::give(properties, cudaDeviceProp());
}
inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  const cudaDeviceProp p;
  const int values[] = {p.multiProcessorCount,
                        p.maxThreadsPerBlock,
                        p.maxThreadsPerMultiProcessor,
                        p.warpSize,
                        int(p.sharedMemPerBlock),
                        p.maxGridSize[0],
                        p.major,
                        p.minor,
                        int(p.sharedMemPerBlockOptin)};
  return nf_runner::give(value, values[attribute]);
}
template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int threads,
                                                          size_t) {
  return nf_runner::give(blocks, std::min(32, 2048 / std::max(threads, 1)));
}
template <typename Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, Kernel, size_t = 0,
                                               int limit = 0) {
  *grid = 2 * cudaDeviceProp().multiProcessorCount;
  return nf_runner::give(block, limit ? std::min(limit, 1024) : 1024);
}
template <typename Kernel>
cudaError_t cudaFuncSetCacheConfig(Kernel, cudaFuncCache) {
  return cudaSuccess;
}
template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel, cudaFuncAttribute, int) {
  nf_runner_allow_large_shared();
  return cudaSuccess;
}
