// Streams, events and synchronization.
#include "cudart.h"

#include <search.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, performance-no-int-to-ptr)

// The build defines this if the code was compiled with a default stream for each thread.
extern const char nf_cuda_has_thread_streams __attribute__((weak, visibility("hidden")));

struct CUevent_st {
  nf_marker marker;
  bool is_timed, is_recorded;
};

static void *live_streams, *live_events;

static int by_address(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *new_handle(void **live, size_t bytes) {
  void *handle = calloc(1, bytes);
  if (!handle || !tsearch(handle, live, by_address))
    nf_runner_unmodelled("out of memory");
  return handle;
}

static bool is_live(void *const *live, const void *handle) {
  return !nf_cuda_status(tfind(handle, live, by_address) ? cudaSuccess
                                                         : cudaErrorInvalidResourceHandle);
}

nf_stream *nf_cuda_stream(cudaStream_t handle) {
  static nf_stream of_thread = {.is_blocking = true};
  if (handle == cudaStreamPerThread || (!handle && &nf_cuda_has_thread_streams))
    return &of_thread;
  if (!handle || handle == cudaStreamLegacy)
    return &nf_ptx_legacy_stream;
  return is_live(&live_streams, handle) ? (nf_stream *)handle : NULL;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
  if (!pStream || flags > cudaStreamNonBlocking)
    return nf_cuda_require(false);
  nf_stream *stream = new_handle(&live_streams, sizeof *stream);
  stream->is_blocking = !flags;
  return NF_GIVE(pStream, (cudaStream_t)stream);
}
cudaError_t cudaStreamCreate(cudaStream_t *pStream) {
  return cudaStreamCreateWithFlags(pStream, 0);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority) {
  return cudaStreamCreateWithFlags(pStream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  if (!is_live(&live_streams, stream))
    return cudaErrorInvalidResourceHandle;
  tdelete(stream, &live_streams, by_address);
  free(stream);
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
  nf_ptx_synchronize(NULL);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  nf_stream *own = nf_cuda_stream(stream);
  if (own)
    nf_ptx_synchronize(own);
  return own ? cudaSuccess : cudaErrorInvalidResourceHandle;
}
// A query always finds the work done, and so the host comes after it.
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  if (!event || flags >= 2 * cudaEventInterprocess ||
      (flags & (cudaEventInterprocess | cudaEventDisableTiming)) == cudaEventInterprocess)
    return nf_cuda_require(false);
  *event = new_handle(&live_events, sizeof **event);
  (*event)->is_timed = !(flags & cudaEventDisableTiming);
  return cudaSuccess;
}
cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  if (!is_live(&live_events, event))
    return cudaErrorInvalidResourceHandle;
  tdelete(event, &live_events, by_address);
  free(event->marker.clock);
  free(event);
  return cudaSuccess;
}

// The only flag is for a stream that is being captured.
static cudaError_t check_event_call(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  if (!is_live(&live_events, event) || !nf_cuda_stream(stream))
    return cudaErrorInvalidResourceHandle;
  return flags == 1 ? nf_cuda_status(cudaErrorIllegalState) : nf_cuda_require(!flags);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  const cudaError_t error = check_event_call(event, stream, flags);
  if (!error) {
    event->is_recorded = true;
    nf_ptx_record(nf_cuda_stream(stream), &event->marker);
  }
  return error;
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, 0);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  const cudaError_t error = check_event_call(event, stream, flags);
  if (!error)
    nf_ptx_wait_for_marker(nf_cuda_stream(stream), &event->marker);
  return error;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const cudaError_t error = check_event_call(event, NULL, 0);
  if (!error)
    nf_ptx_wait_for_marker(NULL, &event->marker);
  return error;
}
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

static bool has_time(cudaEvent_t event) {
  return is_live(&live_events, event) && event->is_timed && event->is_recorded;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
  return has_time(start) && has_time(end) ? NF_GIVE(ms, 0.001F)
                                          : nf_cuda_status(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
  if (leastPriority)
    *leastPriority = 0;
  if (greatestPriority)
    *greatestPriority = -5;
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream,
                                  enum cudaStreamCaptureStatus *pCaptureStatus) {
  return nf_cuda_stream(stream) ? NF_GIVE(pCaptureStatus, cudaStreamCaptureStatusNone)
                                : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData) {
  nf_stream *own = nf_cuda_stream(stream);
  if (!own || !fn)
    return own ? nf_cuda_require(false) : cudaErrorInvalidResourceHandle;
  nf_ptx_begin_work(own);
  fn(userData);
  nf_ptx_end_work();
  return cudaSuccess;
}
// NOLINTEND(misc-unused-parameters, performance-no-int-to-ptr)
