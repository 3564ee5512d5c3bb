// Errors, the device's properties, streams and events.
#include "cudart.h"

#include <limits.h>
#include <stdio.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

#ifndef NF_IS_EXACT
#define NF_IS_EXACT false
#endif

__attribute__((constructor)) static void open_device(void) {
  nf_ptx_open(NF_IS_EXACT);
#ifdef NANFUZZ_RACES
  nf_ptx_watch_races(&(nf_race_watch){.stops = true});
#endif
}

static cudaError_t last_error;

cudaError_t nf_cuda_status(cudaError_t error) { return error ? last_error = error : error; }
cudaError_t cudaPeekAtLastError(void) { return last_error; }

cudaError_t cudaGetLastError(void) {
  const cudaError_t error = last_error;
  last_error = cudaSuccess;
  return error;
}

#define ERRORS(X)                                                                                  \
  X(cudaSuccess, "no error")                                                                       \
  X(cudaErrorInvalidValue, "invalid argument")                                                     \
  X(cudaErrorMemoryAllocation, "out of memory")                                                    \
  X(cudaErrorInvalidConfiguration, "invalid configuration argument")                               \
  X(cudaErrorInvalidPitchValue, "invalid pitch argument")                                          \
  X(cudaErrorInvalidSymbol, "invalid device symbol")                                               \
  X(cudaErrorInvalidDeviceFunction, "invalid device function")                                     \
  X(cudaErrorInvalidDevice, "invalid device ordinal")                                              \
  X(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch")

#define TEXT_OF(code, text) error == (code) ? (text):
#define NAME_OF(code, text) error == (code) ? #code:
const char *cudaGetErrorString(cudaError_t error) { return ERRORS(TEXT_OF) "unknown error"; }
const char *cudaGetErrorName(cudaError_t error) { return ERRORS(NAME_OF) "cudaErrorUnknown"; }

static const struct cudaDeviceProp properties = {.name = "nanfuzz CPU runner",
                                                 .major = NF_ARCHITECTURE / 10,
                                                 .minor = NF_ARCHITECTURE % 10,
                                                 .multiProcessorCount = NANFUZZ_MULTIPROCESSORS,
                                                 .warpSize = 32,
                                                 .maxThreadsPerBlock = 1024,
                                                 .maxThreadsDim = {1024, 1024, 64},
                                                 .maxGridSize = {INT_MAX, 65535, 65535},
                                                 .maxThreadsPerMultiProcessor = NF_THREADS_AT_ONCE,
                                                 .maxBlocksPerMultiProcessor = NF_BLOCKS_AT_ONCE,
                                                 .regsPerBlock = 65536,
                                                 .regsPerMultiprocessor = 65536,
                                                 .sharedMemPerBlock = NF_USUAL_SHARED,
                                                 .sharedMemPerBlockOptin = NF_MOST_SHARED,
                                                 .sharedMemPerMultiprocessor =
                                                     NF_MOST_SHARED + NF_RESERVED_SHARED,
                                                 .reservedSharedMemPerBlock = NF_RESERVED_SHARED,
                                                 .totalGlobalMem = (size_t)8 << 30,
                                                 .totalConstMem = 64 << 10,
                                                 .memPitch = INT_MAX,
                                                 .textureAlignment = 512,
                                                 .l2CacheSize = 50 << 20,
                                                 .memoryBusWidth = 5120,
                                                 .concurrentKernels = 1,
                                                 .canMapHostMemory = 1,
                                                 .unifiedAddressing = 1,
                                                 .managedMemory = 1,
                                                 .concurrentManagedAccess = 1,
                                                 .cooperativeLaunch = 1,
                                                 .memoryPoolsSupported = 1};

static cudaError_t check_device(int device) {
  return nf_cuda_status(device ? cudaErrorInvalidDevice : cudaSuccess);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
  return device ? check_device(device) : NF_GIVE(prop, properties);
}

static int attribute_of(enum cudaDeviceAttr attribute) {
#define ATTRIBUTE(name, value)                                                                     \
  if (attribute == cudaDevAttr##name)                                                              \
  return (int)(value)
  const struct cudaDeviceProp *p = &properties;
  ATTRIBUTE(MultiProcessorCount, p->multiProcessorCount);
  ATTRIBUTE(ComputeCapabilityMajor, p->major);
  ATTRIBUTE(ComputeCapabilityMinor, p->minor);
  ATTRIBUTE(WarpSize, p->warpSize);
  ATTRIBUTE(MaxThreadsPerBlock, p->maxThreadsPerBlock);
  ATTRIBUTE(MaxBlockDimX, p->maxThreadsDim[0]);
  ATTRIBUTE(MaxBlockDimY, p->maxThreadsDim[1]);
  ATTRIBUTE(MaxBlockDimZ, p->maxThreadsDim[2]);
  ATTRIBUTE(MaxGridDimX, p->maxGridSize[0]);
  ATTRIBUTE(MaxGridDimY, p->maxGridSize[1]);
  ATTRIBUTE(MaxGridDimZ, p->maxGridSize[2]);
  ATTRIBUTE(MaxThreadsPerMultiProcessor, p->maxThreadsPerMultiProcessor);
  ATTRIBUTE(MaxBlocksPerMultiprocessor, p->maxBlocksPerMultiProcessor);
  ATTRIBUTE(MaxRegistersPerBlock, p->regsPerBlock);
  ATTRIBUTE(MaxRegistersPerMultiprocessor, p->regsPerMultiprocessor);
  ATTRIBUTE(MaxSharedMemoryPerBlock, p->sharedMemPerBlock);
  ATTRIBUTE(MaxSharedMemoryPerBlockOptin, p->sharedMemPerBlockOptin);
  ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, p->sharedMemPerMultiprocessor);
  ATTRIBUTE(ReservedSharedMemoryPerBlock, p->reservedSharedMemPerBlock);
  ATTRIBUTE(TotalConstantMemory, p->totalConstMem);
  ATTRIBUTE(MaxPitch, p->memPitch);
  ATTRIBUTE(TextureAlignment, p->textureAlignment);
  ATTRIBUTE(L2CacheSize, p->l2CacheSize);
  ATTRIBUTE(GlobalMemoryBusWidth, p->memoryBusWidth);
  ATTRIBUTE(ConcurrentKernels, p->concurrentKernels);
  ATTRIBUTE(CanMapHostMemory, p->canMapHostMemory);
  ATTRIBUTE(UnifiedAddressing, p->unifiedAddressing);
  ATTRIBUTE(ManagedMemory, p->managedMemory);
  ATTRIBUTE(ConcurrentManagedAccess, p->concurrentManagedAccess);
  ATTRIBUTE(CooperativeLaunch, p->cooperativeLaunch);
  ATTRIBUTE(MemoryPoolsSupported, p->memoryPoolsSupported);
  ATTRIBUTE(Integrated, p->integrated);
  ATTRIBUTE(PageableMemoryAccess, p->pageableMemoryAccess);
  ATTRIBUTE(ComputeMode, cudaComputeModeDefault);
  ATTRIBUTE(ClockRate, 1980000);
  ATTRIBUTE(MemoryClockRate, 2619000);
#if CUDART_VERSION >= 11080
  ATTRIBUTE(ClusterLaunch, false);
#endif
#undef ATTRIBUTE
  char what[64];
  snprintf(what, sizeof what, "cudaDeviceGetAttribute for attribute %d", (int)attribute);
  nf_runner_unmodelled(what);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
  return device ? check_device(device) : NF_GIVE(value, attribute_of(attr));
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
  return NF_GIVE(free, *total = properties.totalGlobalMem);
}

cudaError_t cudaSetDevice(int device) { return check_device(device); }
cudaError_t cudaGetDevice(int *device) { return NF_GIVE(device, 0); }
cudaError_t cudaGetDeviceCount(int *count) { return NF_GIVE(count, 1); }
cudaError_t cudaDriverGetVersion(int *driverVersion) {
  return NF_GIVE(driverVersion, CUDART_VERSION);
}
cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
  return NF_GIVE(runtimeVersion, CUDART_VERSION);
}

// Streams, events and pools only have to exist.
static char handle;
#define MAKES(call, out)                                                                           \
  cudaError_t call { return NF_GIVE(out, (void *)&handle); }
#define DOES_NOTHING(call)                                                                         \
  cudaError_t call { return cudaSuccess; }

MAKES(cudaStreamCreate(cudaStream_t *pStream), pStream)
MAKES(cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags), pStream)
MAKES(cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority), pStream)
MAKES(cudaEventCreate(cudaEvent_t *event), event)
MAKES(cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags), event)
MAKES(cudaDeviceGetDefaultMemPool(cudaMemPool_t *memPool, int device), memPool)
MAKES(cudaDeviceGetMemPool(cudaMemPool_t *memPool, int device), memPool)
MAKES(cudaMemPoolCreate(cudaMemPool_t *memPool, const struct cudaMemPoolProps *poolProps), memPool)

DOES_NOTHING(cudaDeviceSynchronize(void))
DOES_NOTHING(cudaSetDeviceFlags(unsigned flags))
DOES_NOTHING(cudaDeviceSetLimit(enum cudaLimit limit, size_t value))
DOES_NOTHING(cudaDeviceSetCacheConfig(enum cudaFuncCache cacheConfig))
DOES_NOTHING(cudaFuncSetCacheConfig(const void *func, enum cudaFuncCache cacheConfig))
DOES_NOTHING(cudaStreamSynchronize(cudaStream_t stream))
DOES_NOTHING(cudaStreamQuery(cudaStream_t stream))
DOES_NOTHING(cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags))
DOES_NOTHING(cudaStreamDestroy(cudaStream_t stream))
DOES_NOTHING(cudaEventRecord(cudaEvent_t event, cudaStream_t stream))
DOES_NOTHING(cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags))
DOES_NOTHING(cudaEventQuery(cudaEvent_t event))
DOES_NOTHING(cudaEventSynchronize(cudaEvent_t event))
DOES_NOTHING(cudaEventDestroy(cudaEvent_t event))
DOES_NOTHING(cudaDeviceSetMemPool(int device, cudaMemPool_t memPool))
DOES_NOTHING(cudaMemPoolSetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value))
DOES_NOTHING(cudaMemPoolTrimTo(cudaMemPool_t memPool, size_t minBytesToKeep))
DOES_NOTHING(cudaMemPoolDestroy(cudaMemPool_t memPool))
#if CUDART_VERSION >= 13000
DOES_NOTHING(cudaMemPrefetchAsync(const void *devPtr, size_t count, struct cudaMemLocation location,
                                  unsigned flags, cudaStream_t stream))
#else
DOES_NOTHING(cudaMemPrefetchAsync(const void *devPtr, size_t count, int device,
                                  cudaStream_t stream))
#endif

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
  return NF_GIVE(ms, 0);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
  if (leastPriority)
    *leastPriority = 0;
  if (greatestPriority)
    *greatestPriority = 0;
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream,
                                  enum cudaStreamCaptureStatus *pCaptureStatus) {
  return NF_GIVE(pCaptureStatus, cudaStreamCaptureStatusNone);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData) {
  fn(userData);
  return cudaSuccess;
}
// NOLINTEND(misc-unused-parameters)
