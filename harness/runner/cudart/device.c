// The device, its properties and its settings.
#include "cudart.h"

#include <limits.h>
#include <stdio.h>

#ifndef NF_IS_EXACT
#define NF_IS_EXACT false
#endif

// It comes before the target's own constructors, which may ask about the device.
__attribute__((constructor(101))) static void open_device(void) {
  nf_ptx_open(NF_IS_EXACT);
#ifdef NANFUZZ_MULTIPROCESSORS
  nf_runner_fix_multiprocessors(NANFUZZ_MULTIPROCESSORS);
#endif
#if defined NANFUZZ_RACES
  nf_ptx_watch(&(nf_watch){.checks_races = true, .stops_at_races = true});
#elif defined NANFUZZ_BOUNDS
  nf_ptx_watch(&(nf_watch){.stops_at_reads = true});
#endif
}

static const struct cudaDeviceProp properties = {.name = "nanfuzz CPU runner",
                                                 .major = NF_ARCHITECTURE / 10,
                                                 .minor = NF_ARCHITECTURE % 10,

                                                 .warpSize = 32,
                                                 .maxThreadsPerBlock = 1024,
                                                 .maxThreadsDim = {1024, 1024, 64},
                                                 .maxGridSize = {INT_MAX, 65535, 65535},
                                                 .maxThreadsPerMultiProcessor = NF_THREADS_AT_ONCE,
                                                 .maxBlocksPerMultiProcessor = NF_BLOCKS_AT_ONCE,
                                                 .regsPerBlock = 65536,
                                                 .regsPerMultiprocessor = 65536,
                                                 .sharedMemPerBlock = NF_USUAL_SHARED,
                                                 .sharedMemPerBlockOptin = NF_SHARED_OPT_IN,
                                                 .sharedMemPerMultiprocessor = NF_SHARED_IN_ALL,
                                                 .reservedSharedMemPerBlock = NF_SHARED_RESERVE,
                                                 .totalGlobalMem = (size_t)8 << 30,
                                                 .totalConstMem = 64 << 10,
                                                 .memPitch = INT_MAX,
                                                 .textureAlignment = 512,
                                                 .l2CacheSize = 50 << 20,
                                                 .memoryBusWidth = 5120,
                                                 .texturePitchAlignment = 32,
                                                 .surfaceAlignment = 512,
#if CUDART_VERSION < 13000
                                                 .clockRate = 1980000,
                                                 .memoryClockRate = 2619000,
#endif
                                                 .asyncEngineCount = 3,
                                                 .streamPrioritiesSupported = 1,
                                                 .globalL1CacheSupported = 1,
                                                 .localL1CacheSupported = 1,
                                                 .canUseHostPointerForRegisteredMem = 1,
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
  const cudaError_t error = device ? check_device(device) : NF_GIVE(prop, properties);
  if (!error)
    prop->multiProcessorCount = nf_runner_multiprocessors();
  return error;
}

static int attribute_of(enum cudaDeviceAttr attribute) {
#define ATTRIBUTE(name, value)                                                                     \
  if (attribute == cudaDevAttr##name)                                                              \
  return (int)(value)
  const struct cudaDeviceProp *p = &properties;
  ATTRIBUTE(MultiProcessorCount, nf_runner_multiprocessors());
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
  ATTRIBUTE(TexturePitchAlignment, p->texturePitchAlignment);
  ATTRIBUTE(AsyncEngineCount, p->asyncEngineCount);
  ATTRIBUTE(StreamPrioritiesSupported, p->streamPrioritiesSupported);
  ATTRIBUTE(CanUseHostPointerForRegisteredMem, p->canUseHostPointerForRegisteredMem);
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
  if (total)
    *total = properties.totalGlobalMem;
  return free ? NF_GIVE(free, properties.totalGlobalMem) : cudaSuccess;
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

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  return nf_cuda_require(flags < 256 && !(schedule & (schedule - 1)));
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache cacheConfig) {
  return nf_cuda_require((unsigned)cacheConfig <= cudaFuncCachePreferEqual);
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
  const bool is_heap = limit == cudaLimitMallocHeapSize;
  if (is_heap && !nf_ptx_has_used_heap)
    nf_ptx_heap_limit = value;
  return nf_cuda_require((unsigned)limit <= cudaLimitPersistingL2CacheSize &&
                         !(is_heap && nf_ptx_has_used_heap));
}
