// Allocation, copies and symbols.
#include "cudart.h"

#include <string.h>

// Streams and flags make no difference here.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, performance-no-int-to-ptr)

static cudaError_t require(bool holds) {
  return nf_cuda_status(holds ? cudaSuccess : cudaErrorInvalidValue);
}

static cudaError_t allocate(void **pointer, size_t bytes, bool is_pinned) {
  if (!pointer)
    return require(false);
  *pointer = bytes ? (void *)nf_ptx_allocate(bytes, is_pinned) : NULL;
  return nf_cuda_status(*pointer || !bytes ? cudaSuccess : cudaErrorMemoryAllocation);
}

cudaError_t cudaMalloc(void **devPtr, size_t size) { return allocate(devPtr, size, false); }
cudaError_t cudaMallocHost(void **ptr, size_t size) { return allocate(ptr, size, true); }
cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
  return allocate(pHost, size, true);
}
cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
  return allocate(devPtr, size, true);
}
cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream) {
  return cudaMalloc(devPtr, size);
}
cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t memPool,
                                    cudaStream_t stream) {
  return cudaMalloc(ptr, size);
}
cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(devPtr, *pitch * height);
}

cudaError_t cudaFree(void *devPtr) { return require(!devPtr || nf_ptx_release((u64)devPtr)); }
cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream) { return cudaFree(devPtr); }
cudaError_t cudaFreeHost(void *ptr) { return cudaFree(ptr); }
cudaError_t cudaHostUnregister(void *ptr) { return cudaFree(ptr); }
cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned flags) {
  return require(nf_ptx_pin(ptr, size));
}
cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned flags) {
  return nf_ptx_find((u64)pHost, 1) ? NF_GIVE(pDevice, pHost) : require(false);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr) {
  const bool is_known = nf_ptx_find((u64)ptr, 1), is_on_device = nf_ptx_is_on_device((u64)ptr);
  *attributes = (struct cudaPointerAttributes){.type = !is_known      ? cudaMemoryTypeUnregistered
                                                       : is_on_device ? cudaMemoryTypeDevice
                                                                      : cudaMemoryTypeHost,
                                               .devicePointer = is_known ? (void *)ptr : NULL,
                                               .hostPointer = is_on_device ? NULL : (void *)ptr};
  return cudaSuccess;
}

// The host address behind a host or device pointer. NULL if the bytes leave a device allocation.
static void *host_address(const void *pointer, size_t bytes) {
  return nf_ptx_is_on_device((u64)pointer) ? nf_ptx_find((u64)pointer, bytes) : (void *)pointer;
}

cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind) {
  if (!width || !height)
    return cudaSuccess;
  if (width > dpitch || width > spitch)
    return nf_cuda_status(cudaErrorInvalidPitchValue);
  char *to = host_address(dst, (height - 1) * dpitch + width);
  const char *from = host_address(src, (height - 1) * spitch + width);
  for (size_t i = 0; to && from && i < height; i++) {
    memmove(to + i * dpitch, from + i * spitch, width);
    if (nf_ptx_tracer)
      nf_ptx_tracer->copy(NULL, (u8 *)to + i * dpitch, (const u8 *)from + i * spitch, width, NULL);
  }
  return require(to && from);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return cudaMemcpy2D(dst, dpitch, src, spitch, width, height, kind);
}
cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
  return cudaMemcpy2D(dst, count, src, count, count, 1, kind);
}
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy(dst, src, count, kind);
}

cudaError_t cudaMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height) {
  if (!width || !height)
    return cudaSuccess;
  u8 *to = nf_ptx_find((u64)devPtr, (height - 1) * pitch + width);
  for (size_t i = 0; to && i < height; i++)
    memset(to + i * pitch, value, width);
  return require(to);
}

cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return cudaMemset2D(devPtr, pitch, value, width, height);
}
cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
  return cudaMemset2D(devPtr, count, value, count, 1);
}
cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
  return cudaMemset(devPtr, value, count);
}

cudaError_t cudaGetSymbolAddress(void **devPtr, const void *symbol) {
  const nf_ptx_variable *v = nf_ptx_variable_of(symbol);
  return v ? NF_GIVE(devPtr, (void *)v->address) : nf_cuda_status(cudaErrorInvalidSymbol);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  const nf_ptx_variable *v = nf_ptx_variable_of(symbol);
  return v ? NF_GIVE(size, v->bytes) : nf_cuda_status(cudaErrorInvalidSymbol);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t count, size_t offset,
                               enum cudaMemcpyKind kind) {
  void *start = NULL;
  const cudaError_t error = cudaGetSymbolAddress(&start, symbol);
  return error ? error : cudaMemcpy((char *)start + offset, src, count, kind);
}

cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                 enum cudaMemcpyKind kind) {
  void *start = NULL;
  const cudaError_t error = cudaGetSymbolAddress(&start, symbol);
  return error ? error : cudaMemcpy(dst, (char *)start + offset, count, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpyToSymbol(symbol, src, count, offset, kind);
}
cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t count, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpyFromSymbol(dst, symbol, count, offset, kind);
}
// NOLINTEND(misc-unused-parameters, performance-no-int-to-ptr)
