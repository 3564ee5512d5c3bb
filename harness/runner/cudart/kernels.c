// The calls that nvcc emits to register and launch kernels, and the queries about kernels.
#include "cudart.h"

#include <stdio.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, performance-no-int-to-ptr)

// The build redirects this call in each file that it compiles. Only other objects reach this one.
void **__cudaRegisterFatBinary(void *binary) { return NULL; }
void __cudaRegisterFatBinaryEnd(void **unit) {}
void __cudaUnregisterFatBinary(void **unit) {}
char __cudaInitModule(void **unit) { return true; }

void __cudaRegisterFunction(void **unit, const char *symbol, char *function, const char *name) {
  nf_ptx_bind(unit, symbol, name);
}
void __cudaRegisterVar(void **unit, char *symbol, char *address, const char *name) {
  nf_ptx_bind(unit, symbol, name);
}

void __cudaRegisterManagedVar(void **unit, void **pointer, char *address, const char *name) {
  nf_ptx_bind(unit, pointer, name);
  *pointer = (void *)nf_ptx_variable_of(pointer)->address;
  nf_ptx_bind(unit, *pointer, name);
}

static nf_runner_dim plain(dim3 d) { return (nf_runner_dim){d.x, d.y, d.z}; }

static cudaError_t launch(const void *symbol, void **arguments, cudaStream_t stream,
                          nf_launch_options options) {
  const bool is_13 = CUDART_VERSION >= 13000;
  const cudaError_t errors[] = {[NF_LAUNCHED] = cudaSuccess,
                                [NF_NO_KERNEL] = is_13 && symbol ? cudaErrorInvalidResourceHandle
                                                                 : cudaErrorInvalidDeviceFunction,
                                [NF_BAD_SHAPE] =
                                    is_13 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration,
                                [NF_BAD_FOR_KERNEL] = cudaErrorInvalidValue};
  options.stream = nf_cuda_stream(stream);
  if (!options.stream)
    return cudaErrorInvalidResourceHandle;
  const nf_launch_result result = nf_ptx_launch(symbol, &options, arguments);
  const nf_runner_dim grid = options.grid, block = options.block;
  if (result != NF_LAUNCHED)
    snprintf(nf_ptx_refused_launch, sizeof nf_ptx_refused_launch,
             "CUDA refuses a launch with the grid (%u, %u, %u), blocks of (%u, %u, %u) and %llu "
             "bytes of shared memory",
             grid.x, grid.y, grid.z, block.x, block.y, block.z,
             (unsigned long long)options.dynamic_bytes);
  return nf_cuda_status(errors[result]);
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream) {
  return launch(func, args, stream,
                (nf_launch_options){plain(gridDim), plain(blockDim), sharedMem});
}

cudaError_t __cudaGetKernel(const void **kernel, const void *symbol) {
  return NF_GIVE(kernel, symbol);
}
cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

// This is a stack because evaluating a launch's arguments may make other launches.
static struct {
  dim3 grid, block;
  size_t shared;
  void *stream;
} configurations[16];
static unsigned depth;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream) {
  configurations[depth++ % 16] = (__typeof__(*configurations)){grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream) {
  *grid = configurations[--depth % 16].grid;
  *block = configurations[depth % 16].block;
  *shared = configurations[depth % 16].shared;
  return NF_GIVE(stream, configurations[depth % 16].stream);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
  const nf_ptx_unit *unit;
  const nf_ptx_kernel *k = nf_ptx_kernel_of(func, &unit);
  if (!k)
    return nf_cuda_status(cudaErrorInvalidDeviceFunction);
  *attr = (struct cudaFuncAttributes){
      .sharedSizeBytes = nf_ptx_static_shared(unit, k),
      .localSizeBytes = k->local_bytes,
      .maxThreadsPerBlock = k->most_threads && k->most_threads < 1024 ? (int)k->most_threads : 1024,
      .numRegs = 32,
      .ptxVersion = unit->architecture,
      .binaryVersion = unit->architecture,
      .maxDynamicSharedSizeBytes = k->dynamic_limit,
      .preferredShmemCarveout = cudaSharedmemCarveoutDefault};
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
  const nf_ptx_unit *unit;
  nf_ptx_kernel *k = nf_ptx_kernel_of(func, &unit);
  if (!k)
    return nf_cuda_status(cudaErrorInvalidDeviceFunction);
  if (attr == cudaFuncAttributePreferredSharedMemoryCarveout)
    return nf_cuda_require(value >= -1 && value <= 100);
  if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize)
    nf_runner_unmodelled("cudaFuncSetAttribute for clusters of blocks");
  if (value < 0 || value > NF_SHARED_OPT_IN - (int)nf_ptx_static_shared(unit, k))
    return nf_cuda_status(cudaErrorInvalidValue);
  k->dynamic_limit = value;
  return cudaSuccess;
}

cudaError_t cudaFuncSetCacheConfig(const void *func, enum cudaFuncCache cacheConfig) {
  return cudaDeviceSetCacheConfig(cacheConfig);
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

// Registers are not counted: only a GPU's own compiler knows them.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize) {
  struct cudaFuncAttributes kernel = {0};
  const cudaError_t error = cudaFuncGetAttributes(&kernel, func);
  if (error || blockSize <= 0)
    return error ? error : nf_cuda_status(cudaErrorInvalidValue);
  const size_t by_threads = NF_THREADS_AT_ONCE / (((size_t)blockSize + 31) / 32 * 32),
               shared = kernel.sharedSizeBytes + dynamicSMemSize + NF_SHARED_RESERVE,
               by_shared = NF_SHARED_IN_ALL / (shared + !shared);
  const bool fits = blockSize <= kernel.maxThreadsPerBlock &&
                    dynamicSMemSize <= (size_t)kernel.maxDynamicSharedSizeBytes;
  return NF_GIVE(numBlocks, fits ? (int)least(least(by_threads, by_shared), NF_BLOCKS_AT_ONCE) : 0);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, func, blockSize, dynamicSMemSize);
}

// A grid of a fixed size may be meant for a larger GPU than the runner reports, so the limit here
// is at least that of an H100's 132 multiprocessors.
cudaError_t cudaLaunchCooperativeKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                                        size_t sharedMem, cudaStream_t stream) {
  const u64 processors = nf_runner_multiprocessors() > 132 ? (u64)nf_runner_multiprocessors() : 132;
  int each = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &each, func, (int)(blockDim.x * blockDim.y * blockDim.z), sharedMem);
  if (each && (u64)gridDim.x * gridDim.y * gridDim.z > (u64)each * processors)
    return nf_cuda_status(cudaErrorCooperativeLaunchTooLarge);
  return launch(
      func, args, stream,
      (nf_launch_options){plain(gridDim), plain(blockDim), sharedMem, .is_cooperative = true});
}

#if CUDART_VERSION >= 11080
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args) {
  bool is_cooperative = false, may_overlap = false;
  for (unsigned i = 0; i < config->numAttrs; i++) {
    const cudaLaunchAttribute *a = &config->attrs[i];
    is_cooperative |= a->id == cudaLaunchAttributeCooperative && a->val.cooperative;
    may_overlap |= a->id == cudaLaunchAttributeProgrammaticStreamSerialization &&
                   a->val.programmaticStreamSerializationAllowed && NF_ARCHITECTURE >= 90;
    if (a->id == cudaLaunchAttributeProgrammaticEvent)
      nf_runner_unmodelled("a launch that records an event as its blocks start");
    if (a->id == cudaLaunchAttributeClusterDimension &&
        a->val.clusterDim.x * a->val.clusterDim.y * a->val.clusterDim.z > 1)
      nf_runner_unmodelled("a launch in clusters of blocks");
  }
  if (is_cooperative)
    return cudaLaunchCooperativeKernel(func, config->gridDim, config->blockDim, args,
                                       config->dynamicSmemBytes, config->stream);
  return launch(func, args, config->stream,
                (nf_launch_options){plain(config->gridDim), plain(config->blockDim),
                                    config->dynamicSmemBytes, .may_overlap = may_overlap});
}
#endif
// NOLINTEND(misc-unused-parameters, performance-no-int-to-ptr)
