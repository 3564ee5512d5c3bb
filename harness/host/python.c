// python-worker.so: the worker as a library, which nanfuzz/_host.py loads with ctypes. It is built
// against no Python, so it serves any.
#include "harness/host/tensor.h"
#include "harness/host/worker.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

// All int64, for one struct.unpack. Addresses are in the lane, but for the input's.
typedef struct {
  int64_t op, dtype, axes, rank, input, value, index, stream, is_timed, tidies, takes;
  int64_t shape[NF_MAX_RANK], strides[NF_MAX_RANK];
} python_call;

// These return an nf_exit and an nf_ending, and may write NF_MESSAGE_BYTES of text.
typedef int python_load(const char *file, const char *entry, int device, char *message);
typedef int python_reduce(const python_call *call, char *message);

static python_load *load_target;
static python_reduce *reduce;
static python_call now;
static int device;
static unsigned takes;
static const nf_space *own_space;
static nf_frame frame;
static int copies_made; // in the call under way

static bool load(nf_host_memory *memory, bool *is_concurrent, nf_error *error) {
  *is_concurrent = false;
  device = memory->setup.device;
  takes = memory->setup.takes;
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
                      request->measures_memory,
                      takes};
  own_space = space;
  frame = at;
  copies_made = 0;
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

// DLPack 1's wrapper, which can say that a tensor may be written. Its header may be older.
typedef struct versioned {
  uint32_t major, minor;
  DLManagedTensor *inner;
  void (*deleter)(struct versioned *);
  uint64_t flags;
  DLTensor tensor;
} versioned;

static void release_versioned(versioned *v) {
  release(v->inner);
  free(v);
}

EXPORTED versioned *nf_python_versioned(DLManagedTensor *inner, bool is_copy) {
  enum { IS_COPIED = 1 << 1 };
  versioned *v = nf_alloc(sizeof *v);
  *v = (versioned){1, 0, inner, release_versioned, is_copy ? IS_COPIED : 0, inner->dl_tensor};
  return v;
}

// A copy of the frame, which lasts until a later call needs its room; or NULL.
static char *copy_frame(bool to_cpu) {
  enum { MOST_COPIES = 16 };
  static nf_space spaces[2][MOST_COPIES];
  const nf_device *on = to_cpu ? &nf_cpu_device : &nf_cuda_device;
  if (copies_made == MOST_COPIES)
    return NULL;
  nf_space *space = &spaces[to_cpu][copies_made++];
  if (!space->shared) { // an exact one pins nothing
    *space = (nf_space){own_space->shared, own_space->shared_bytes, .is_exact = true};
    space->shared = on->attach(space) ? space->shared : NULL;
  }
  if (!space->shared)
    return NULL;
  space->shared = own_space->shared;
  return on->reserve(space, frame.size) && on->upload(space, frame.size) && on->wait_for_lane(space)
             ? space->memory
             : NULL;
}

// The input of the call under way, or a copy; NULL if there is no room for that. Its deleter needs
// no Python, so any thread may run it.
EXPORTED DLManagedTensor *nf_python_input(bool copies, bool to_cpu) {
  const char *memory = copies ? copy_frame(to_cpu) : own_space->memory;
  if (!memory)
    return NULL;
  struct {
    DLManagedTensor managed;
    python_call call;
  } *t = nf_alloc(sizeof *t);
  t->call = now;
  t->managed =
      (DLManagedTensor){{NULL, nf_dl_device(to_cpu ? NF_CPU : device), (int)now.rank,
                         nf_dl_type((nf_dtype)now.dtype), t->call.shape, t->call.strides, 0},
                        NULL,
                        release};
  t->managed.dl_tensor.data = (char *)memory + (now.input - (intptr_t)own_space->memory);
  return &t->managed;
}
