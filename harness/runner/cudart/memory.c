// Allocation, and what is known of pointers and symbols.
#include "cudart.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, performance-no-int-to-ptr)

static cudaError_t allocate(void **pointer, size_t bytes, nf_memory_kind kind) {
  if (!pointer)
    return nf_cuda_require(false);
  *pointer = bytes ? (void *)nf_ptx_allocate(bytes, kind) : NULL;
  return nf_cuda_status(*pointer || !bytes ? cudaSuccess : cudaErrorMemoryAllocation);
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
  return allocate(devPtr, size, NF_DEVICE_MEMORY);
}
cudaError_t cudaMallocHost(void **ptr, size_t size) { return cudaHostAlloc(ptr, size, 0); }
cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
  return allocate(flags < 2 * cudaHostAllocWriteCombined ? pHost : NULL, size, NF_PINNED_MEMORY);
}
cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
  return allocate(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ? devPtr : NULL, size,
                  NF_MANAGED_MEMORY);
}
cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height) {
  const cudaError_t error = NF_GIVE(pitch, (width + 511) / 512 * 512);
  return error ? error : cudaMalloc(devPtr, *pitch * height);
}

// To the race check, memory that comes or goes in a stream's order is written there.
static void claim(nf_stream *stream, const void *memory, const char *what, uintptr_t caller) {
  nf_ptx_begin_work(stream);
  nf_ptx_work_on((u64)memory, nf_ptx_size_at((u64)memory), true, what, caller);
  nf_ptx_end_work();
}

static cudaError_t allocate_in(cudaStream_t handle, void **pointer, size_t bytes,
                               uintptr_t caller) {
  nf_stream *stream = nf_cuda_stream(handle);
  const cudaError_t error =
      stream ? allocate(pointer, bytes, NF_POOL_MEMORY) : cudaErrorInvalidResourceHandle;
  if (!error && bytes)
    claim(stream, *pointer, "an allocation", caller);
  return error;
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream) {
  return allocate_in(hStream, devPtr, size, NF_CALLER);
}
cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream) {
  return allocate_in(stream, ptr, size, NF_CALLER);
}

// That of the allocation that starts there.
static nf_memory_kind kind_of(const void *pointer) {
  return nf_ptx_size_at((u64)pointer) ? nf_ptx_kind_at((u64)pointer) : NF_PAGEABLE_MEMORY;
}

static cudaError_t release(void *pointer, bool is_of_its_kind, bool waits) {
  if (is_of_its_kind && waits)
    nf_ptx_synchronize(NULL);
  return nf_cuda_require(is_of_its_kind && nf_ptx_release((u64)pointer));
}

cudaError_t cudaFree(void *devPtr) {
  const nf_memory_kind kind = kind_of(devPtr);
  return devPtr ? release(devPtr,
                          kind == NF_DEVICE_MEMORY || kind == NF_POOL_MEMORY ||
                              kind == NF_MANAGED_MEMORY,
                          true)
                : cudaSuccess;
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream) {
  nf_stream *stream = nf_cuda_stream(hStream);
  const nf_memory_kind kind = kind_of(devPtr);
  if (!stream || !devPtr)
    return stream ? cudaSuccess : cudaErrorInvalidResourceHandle;
  if (kind != NF_DEVICE_MEMORY && kind != NF_POOL_MEMORY)
    return nf_cuda_status(kind == NF_MANAGED_MEMORY ? cudaErrorNotSupported
                                                    : cudaErrorInvalidValue);
  claim(stream, devPtr, "a release", NF_CALLER);
  return release(devPtr, true, false);
}

cudaError_t cudaFreeHost(void *ptr) {
  return ptr ? release(ptr, kind_of(ptr) == NF_PINNED_MEMORY, true) : cudaSuccess;
}

cudaError_t cudaHostUnregister(void *ptr) {
  if (ptr && nf_ptx_kind_at((u64)ptr) == NF_PAGEABLE_MEMORY)
    return nf_cuda_status(cudaErrorHostMemoryNotRegistered);
  return release(ptr, kind_of(ptr) == NF_REGISTERED_MEMORY, true);
}

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned flags) {
  if (!ptr || !size || flags >= 16 || nf_ptx_is_on_device((u64)ptr))
    return nf_cuda_require(false);
  for (const nf_host_memory *m = nf_ptx_host_memory; m; m = m->next)
    if ((u64)ptr < (u64)m->start + m->bytes && (u64)m->start < (u64)ptr + size)
      return nf_cuda_status(m->kind == NF_REGISTERED_MEMORY ? cudaErrorHostMemoryAlreadyRegistered
                                                            : cudaErrorInvalidValue);
  return nf_cuda_require(nf_ptx_pin(ptr, size));
}

static enum cudaMemoryType type_of(const void *pointer) {
  const nf_memory_kind kind = nf_ptx_kind_at((u64)pointer);
  return kind == NF_PAGEABLE_MEMORY ? cudaMemoryTypeUnregistered
         : kind < NF_MANAGED_MEMORY ? cudaMemoryTypeHost
         : kind < NF_DEVICE_MEMORY  ? cudaMemoryTypeManaged
                                    : cudaMemoryTypeDevice;
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned flags) {
  return type_of(pHost) == cudaMemoryTypeHost && !flags ? NF_GIVE(pDevice, pHost)
                                                        : nf_cuda_require(false);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr) {
  const enum cudaMemoryType type = type_of(ptr);
  const bool is_known = type != cudaMemoryTypeUnregistered;
  const struct cudaPointerAttributes found = {type, is_known ? 0 : cudaInvalidDeviceId,
                                              is_known ? (void *)ptr : NULL,
                                              type == cudaMemoryTypeDevice ? NULL : (void *)ptr};
  return NF_GIVE(attributes, found);
}

static cudaError_t prefetch(const void *memory, size_t bytes, cudaStream_t stream) {
  return nf_cuda_stream(stream) ? nf_cuda_require(type_of(memory) == cudaMemoryTypeManaged &&
                                                  nf_ptx_find((u64)memory, bytes))
                                : cudaErrorInvalidResourceHandle;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, struct cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
  return prefetch(flags ? NULL : devPtr, count, stream);
}
#else
cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, int device,
                                 cudaStream_t stream) {
  return prefetch(devPtr, count, stream);
}
#endif

cudaError_t cudaGetSymbolAddress(void **devPtr, const void *symbol) {
  const nf_ptx_variable *v = nf_ptx_variable_of(symbol);
  return v ? NF_GIVE(devPtr, (void *)v->address) : nf_cuda_status(cudaErrorInvalidSymbol);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  const nf_ptx_variable *v = nf_ptx_variable_of(symbol);
  return v ? NF_GIVE(size, v->bytes) : nf_cuda_status(cudaErrorInvalidSymbol);
}

// Pools only have to exist.
static char pool;
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *memPool, int device) {
  return NF_GIVE(memPool, (void *)&pool);
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *memPool, int device) {
  return NF_GIVE(memPool, (void *)&pool);
}
cudaError_t cudaMemPoolCreate(cudaMemPool_t *memPool, const struct cudaMemPoolProps *poolProps) {
  return NF_GIVE(memPool, (void *)&pool);
}
cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t memPool) {
  return nf_cuda_require(memPool);
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value) {
  return nf_cuda_require(memPool && value);
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t memPool, size_t minBytesToKeep) {
  return nf_cuda_require(memPool);
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool) { return nf_cuda_require(memPool); }
// NOLINTEND(misc-unused-parameters, performance-no-int-to-ptr)
