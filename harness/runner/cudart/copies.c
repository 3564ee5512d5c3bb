// Copies and fills. Whether the host waits for one is as CUDA's "API synchronization behavior"
// says.
#include "../runtime/host_ops.h"
#include "cudart.h"

#include <string.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

typedef struct {
  u64 start;
  size_t pitch;
} copy_side;

typedef struct {
  copy_side to, from; // a fill has no `from`
  size_t width, height;
  cudaStream_t stream;
  bool is_async;
  uintptr_t caller;
} transfer;

static bool is_pageable(copy_side side) {
  return !nf_ptx_is_on_device(side.start) && nf_ptx_kind_at(side.start) == NF_PAGEABLE_MEMORY;
}

static bool is_hosts(copy_side side) {
  return !nf_ptx_is_on_device(side.start) && nf_ptx_kind_at(side.start) < NF_MANAGED_MEMORY;
}

static u64 extent_of(const transfer *t, copy_side side) {
  return (t->height - 1) * side.pitch + t->width;
}

// NULL if the bytes leave an allocation.
static u8 *host_address(const transfer *t, copy_side side) {
  return is_pageable(side) ? (u8 *)side.start : nf_ptx_find(side.start, extent_of(t, side));
}

static void note_rows(const transfer *t, copy_side side, bool writes) {
  const bool has_gaps = side.pitch != t->width;
  for (size_t i = 0; !is_pageable(side) && i < (has_gaps ? t->height : 1); i++)
    nf_ptx_work_on(side.start + i * side.pitch, has_gaps ? t->width : extent_of(t, side), writes,
                   t->from.start ? "a copy" : "a fill", t->caller);
}

// Pageable memory is staged at once, and what is read into it is there on return. Before a
// synchronous copy from it, the host waits for the stream, but not for the copy itself.
static cudaError_t copy(transfer t, enum cudaMemcpyKind kind) {
  if (!t.width || !t.height)
    return cudaSuccess;
  if ((unsigned)kind > cudaMemcpyDefault)
    return nf_cuda_status(cudaErrorInvalidMemcpyDirection);
  if (t.width > t.to.pitch || t.width > t.from.pitch)
    return nf_cuda_status(t.height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
  nf_stream *stream = nf_cuda_stream(t.stream);
  u8 *to = host_address(&t, t.to);
  const u8 *from = host_address(&t, t.from);
  const bool is_to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice,
             is_from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  if (!stream || !to || !from || (is_to_device && is_pageable(t.to)) ||
      (is_from_device && is_pageable(t.from)))
    return stream ? nf_cuda_require(false) : cudaErrorInvalidResourceHandle;
  const bool is_staged = is_pageable(t.from) && nf_ptx_is_on_device(t.to.start),
             is_on_device = nf_ptx_is_on_device(t.to.start) && nf_ptx_is_on_device(t.from.start);
  if (is_staged && !t.is_async)
    nf_ptx_synchronize(stream);
  nf_ptx_begin_work(stream);
  nf_ptx_check_copy(t.from.start, extent_of(&t, t.from), t.caller);
  note_rows(&t, t.from, false);
  note_rows(&t, t.to, true);
  for (size_t i = 0; i < t.height; i++) {
    memmove(to + i * t.to.pitch, from + i * t.from.pitch, t.width);
    nf_ptx_note_copy(to + i * t.to.pitch, from + i * t.from.pitch, t.width,
                     nf_ptx_is_on_device(t.to.start), nf_ptx_is_on_device(t.from.start));
  }
  nf_ptx_end_work();
  if (t.is_async ? is_pageable(t.to) || (is_hosts(t.to) && is_hosts(t.from))
                 : !is_staged && !is_on_device)
    nf_ptx_synchronize(stream);
  return cudaSuccess;
}

static cudaError_t fill(transfer t, int value) {
  if (!t.width || !t.height)
    return cudaSuccess;
  nf_stream *stream = nf_cuda_stream(t.stream);
  u8 *to = nf_ptx_find(t.to.start, extent_of(&t, t.to));
  if (!stream || !to || (t.height > 1 && t.width > t.to.pitch))
    return stream ? nf_cuda_require(false) : cudaErrorInvalidResourceHandle;
  nf_ptx_begin_work(stream);
  note_rows(&t, t.to, true);
  for (size_t i = 0; i < t.height; i++)
    nf_ptx_note_overwrite(memset(to + i * t.to.pitch, value, t.width), t.width, true);
  nf_ptx_end_work();
  if (!t.is_async && !nf_ptx_is_on_device(t.to.start))
    nf_ptx_synchronize(stream);
  return cudaSuccess;
}

// The symbol stands for the side of the copy that is missing.
static cudaError_t copy_symbol(transfer t, const void *symbol, size_t offset, bool is_to_symbol,
                               enum cudaMemcpyKind kind) {
  const nf_ptx_variable *v = nf_ptx_variable_of(symbol);
  if (!v)
    return nf_cuda_status(cudaErrorInvalidSymbol);
  if (kind == cudaMemcpyHostToHost ||
      kind == (is_to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
    return nf_cuda_status(cudaErrorInvalidMemcpyDirection);
  (is_to_symbol ? &t.to : &t.from)->start = v->address + offset;
  return offset > v->bytes ? nf_cuda_require(false) : copy(t, kind);
}

#define ROWS(to, to_pitch, from, from_pitch, width, height, stream, is_async)                      \
  ((transfer){{(u64)(to), to_pitch},                                                               \
              {(u64)(from), from_pitch},                                                           \
              width,                                                                               \
              height,                                                                              \
              stream,                                                                              \
              is_async,                                                                            \
              NF_CALLER})
#define BYTES(to, from, count, stream, is_async)                                                   \
  ROWS(to, count, from, count, count, 1, stream, is_async)

cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind) {
  return copy(ROWS(dst, dpitch, src, spitch, width, height, NULL, false), kind);
}
cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy(ROWS(dst, dpitch, src, spitch, width, height, stream, true), kind);
}
cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
  return copy(BYTES(dst, src, count, NULL, false), kind);
}
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy(BYTES(dst, src, count, stream, true), kind);
}

cudaError_t cudaMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height) {
  return fill(ROWS(devPtr, pitch, 0, 0, width, height, NULL, false), value);
}
cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill(ROWS(devPtr, pitch, 0, 0, width, height, stream, true), value);
}
cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
  return fill(BYTES(devPtr, 0, count, NULL, false), value);
}
cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
  return fill(BYTES(devPtr, 0, count, stream, true), value);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t count, size_t offset,
                               enum cudaMemcpyKind kind) {
  return copy_symbol(BYTES(0, src, count, NULL, false), symbol, offset, true, kind);
}
cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                 enum cudaMemcpyKind kind) {
  return copy_symbol(BYTES(dst, 0, count, NULL, false), symbol, offset, false, kind);
}
cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(BYTES(0, src, count, stream, true), symbol, offset, true, kind);
}
cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t count, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(BYTES(dst, 0, count, stream, true), symbol, offset, false, kind);
}
// NOLINTEND(performance-no-int-to-ptr)
