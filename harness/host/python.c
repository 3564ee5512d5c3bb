// python-worker.so: the worker as a library, which nanfuzz/_host.py loads with ctypes. It is built
// against no Python, so it serves any.
#include "harness/host/tensor.h"
#include "harness/host/worker.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

// All int64, for one struct.unpack. Addresses are in the lane, but for the input's.
typedef struct {
  int64_t op, dtype, axes, rank, input, value, index, stream, is_timed, tidies;
  int64_t shape[NF_MAX_RANK], strides[NF_MAX_RANK];
} python_call;

// These return an nf_exit and an nf_ending, and may write NF_MESSAGE_BYTES of text.
typedef int python_load(const char *file, const char *entry, int device, char *message);
typedef int python_reduce(const python_call *call, char *message);

static python_load *load_target;
static python_reduce *reduce;
static python_call now;
static int device;

static bool load(nf_host_memory *memory, bool *is_concurrent, nf_error *error) {
  *is_concurrent = false;
  device = memory->setup.device;
  error->status =
      (nf_exit)load_target(memory->setup.module, memory->setup.entry, device, error->text);
  return error->status == NF_EXIT_CLEAN;
}

static nf_ending call(const nf_request *request, const nf_space *space, nf_reply *reply) {
  const nf_spec *spec = &request->spec;
  const nf_frame at = nf_frame_of(spec);
  const char *input =
      space->memory + at.input + nf_view_origin(&spec->view) * nf_spec_format(spec)->size;
  now = (python_call){spec->op,
                      spec->dtype,
                      spec->view.axes,
                      spec->view.rank,
                      (intptr_t)input,
                      (intptr_t)(space->shared + at.value),
                      (intptr_t)(space->shared + at.index),
                      (intptr_t)space->stream,
                      request->timed_calls > 0,
                      request->measures_memory};
  memcpy(now.shape, spec->view.shape, sizeof now.shape);
  memcpy(now.strides, spec->view.strides, sizeof now.strides);
  return (nf_ending)reduce(&now, reply->message);
}

EXPORTED _Noreturn void nf_python_serve(python_load *loader, python_reduce *reducer) {
  static const nf_guest guest = {load, call, .answers_in_lane = true};
  load_target = loader;
  reduce = reducer;
  nf_worker_launched(&guest);
}

static void release(DLManagedTensor *tensor) { free(tensor); }

// The input of the call under way. Its deleter needs no Python, so any thread may run it.
EXPORTED DLManagedTensor *nf_python_input(void) {
  struct {
    DLManagedTensor managed;
    python_call call;
  } *t = nf_alloc(sizeof *t);
  t->call = now;
  t->managed =
      (DLManagedTensor){{NULL, nf_dl_device(device), (int)now.rank, nf_dl_type((nf_dtype)now.dtype),
                         t->call.shape, t->call.strides, 0},
                        NULL,
                        release};
  memcpy(&t->managed.dl_tensor.data, &now.input, sizeof(void *));
  return &t->managed;
}
