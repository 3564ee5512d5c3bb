// python-worker.so: the worker as a library, which nanfuzz/_worker.py loads with ctypes. It is
// built against no Python, so it serves any.
#include "harness/execute/watch.h"
#include "harness/execute/worker.h"
#include "harness/runner/runtime/device.h"
#include "harness/target/tensor.h"

#include <stdio.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

// Every field is an int64, for one struct.unpack. The inputs are on the device, and so are the
// outputs of a --call. A Python function's outputs go to shared memory.
typedef struct {
  int64_t address, dtype, rank, shape[NF_MAX_RANK], strides[NF_MAX_RANK];
} python_tensor;

typedef struct {
  int64_t outputs;  // those wanted, or 0; Python sets it to those that the function gave
  int64_t has_gaps; // Python sets it if some of the work was done outside a kernel
  int64_t op, is_max, axes, rows, n, schedule, stream, is_timed, tidies, takes;
  int64_t params[NF_MOST_PARAMS];
  python_tensor tensors[2 + NF_MOST_INPUTS]; // value, index, and then the inputs
} python_call;

// These return an nf_exit and an nf_ending, and may write NF_MESSAGE_BYTES of text.
typedef int python_load(const char *file, const char *entry, int device, char *message);
typedef int python_reduce(python_call *call, char *message);

static nf_backend backend;
static python_load *load_target;
static python_reduce *reduce;
static python_call now;
static int device;
static const nf_worker_setup *setup;
static nf_space *own_space;
static nf_frame frame;
static int copies_made; // in the call under way

static bool load(nf_worker_memory *memory, bool *is_concurrent, nf_error *error) {
  *is_concurrent = false;
  device = memory->setup.device;
  setup = &memory->setup;
  backend.answers_in_channel = !setup->is_triton;
  nf_watch_runner(memory);
  error->status =
      (nf_exit)load_target(memory->setup.module, memory->setup.entry, device, error->text);
  return error->status == NF_EXIT_CLEAN;
}

static python_tensor tensor_at(const char *memory, nf_dtype dtype, nf_view view) {
  python_tensor t = {(intptr_t)(memory + nf_view_origin(&view) * nf_formats[dtype].size), dtype,
                     view.rank};
  memcpy(t.shape, view.shape, sizeof t.shape);
  memcpy(t.strides, view.strides, sizeof t.strides);
  return t;
}

static nf_ending call(const nf_request *request, nf_space *space, nf_reply *reply) {
  const nf_spec *spec = &request->spec;
  const nf_view view = nf_shown_view(spec->op, spec->view);
  frame = nf_frame_of(spec);
  now = (python_call){setup->outputs,
                      false,
                      spec->op,
                      nf_op_is_max(spec->op),
                      view.axes,
                      nf_view_slices(&spec->view),
                      nf_view_length(&spec->view),
                      spec->schedule,
                      (intptr_t)space->stream,
                      request->timed_calls > 0,
                      request->measures_memory,
                      setup->takes};
  memcpy(now.params, spec->params, sizeof now.params);
  const char *outputs = backend.answers_in_channel ? space->shared : space->memory;
  const nf_view shown = nf_shown_view(spec->op, nf_output_view(spec));
  now.tensors[0] = tensor_at(outputs + frame.value, nf_value_dtype(setup->value_type, spec), shown);
  now.tensors[1] = tensor_at(outputs + frame.index, nf_index_dtype(setup->index_type), shown);
  now.tensors[2] = tensor_at(space->memory + frame.input, spec->dtype, view);
  for (int i = 0; i < nf_extra_count(spec->op); i++) {
    const nf_spec extra = nf_extra_spec(spec, i);
    const nf_extra *kind = &nf_ops[spec->op]->extras[i];
    const nf_dtype dtype = nf_is_of_indices(kind) ? nf_index_dtype(setup->index_type) : extra.dtype;
    nf_view own = kind->role == NF_PARTNERS ? view : nf_view_part(&extra.view, true);
    nf_view_make_contiguous(&own);
    now.tensors[3 + i] = tensor_at(space->memory + frame.extras[i], dtype, own);
  }
  own_space = space;
  copies_made = 0;
  const bool on_runner = setup->is_triton && device == NF_CPU;
  if (on_runner) {
    nf_watch_call(request, space->memory);
    nf_ptx_open(false);
    char *lent = nf_ptx_map_frame(space->memory, (uint64_t)frame.size);
    nf_extent extents[NF_MOST_TENSORS];
    for (int i = nf_frame_tensors(spec, setup->value_type, setup->index_type, extents); i-- > 0;)
      nf_ptx_bound(lent + extents[i].start, (uint64_t)extents[i].bytes, i >= NF_X_TENSOR);
  }
  const nf_ending ending = (nf_ending)reduce(&now, reply->message);
  if (on_runner)
    nf_finish_watched_call(request, space->memory, ending, !now.has_gaps, reply);
  reply->outputs = ending == NF_ENDED_OK && !now.is_timed ? (unsigned)now.outputs : 0;
  return ending;
}

// "NAME FORM OUTPUTS", and then "NAME:KIND" for each extra and parameter; NULL after the last op.
EXPORTED const char *nf_python_op(int op) {
  static const char *const kinds[] = {
      [NF_SIZE] = "size", [NF_IMPLIED] = "implied", [NF_ELEMENT] = "element"};
  static const char *const roles[] = {
      [NF_PARTNERS] = "input", [NF_IDS] = "input", [NF_BOUNDS] = "input", [NF_STARTS] = "start"};
  static char text[512];
  if (op >= nf_op_count)
    return NULL;
  const nf_op_row *row = nf_ops[op];
  int used = sprintf(text, "%s %d %u", row->name, row->family->form, row->outputs);
  for (const nf_extra *e = row->extras; e->name; e++)
    used += sprintf(text + used, " %s:%s", e->name, roles[e->role]);
  for (const nf_param *p = row->params; p->name; p++)
    used += sprintf(text + used, " %s:%s", p->name, kinds[p->kind]);
  return text;
}

EXPORTED _Noreturn void nf_python_serve(python_load *loader, python_reduce *reducer) {
  backend = (nf_backend){load, call};
  load_target = loader;
  reduce = reducer;
  nf_worker_launched(&backend);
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

// Copies the call's memory to a buffer that a later call will reuse. NULL on failure.
static char *copy_frame(bool to_cpu) {
  enum { MOST_COPIES = 16 };
  static nf_space spaces[2][MOST_COPIES];
  const nf_device *on = to_cpu ? &nf_cpu_device : &nf_cuda_device;
  const nf_device *from = nf_device_of(device);
  if (copies_made == MOST_COPIES ||
      (own_space->is_generated &&
       !(from->download(own_space, frame.size) && from->wait_for_channel(own_space))))
    return NULL;
  nf_space *space = &spaces[to_cpu][copies_made++];
  if (!space->shared) { // with is_exact, no host memory is pinned
    *space = (nf_space){own_space->shared, own_space->shared_bytes, .is_exact = true};
    space->shared = on->attach(space) ? space->shared : NULL;
  }
  if (!space->shared)
    return NULL;
  space->shared = own_space->shared;
  return on->reserve(space, frame.size) && on->upload(space, frame.size) &&
                 on->wait_for_channel(space)
             ? space->memory
             : NULL;
}

// A tensor of the current call, or a copy of it; NULL if the copy cannot be made. Its deleter needs
// no Python, so any thread may run it.
EXPORTED DLManagedTensor *nf_python_tensor(int which, bool copies, bool to_cpu) {
  const char *memory = copies ? copy_frame(to_cpu) : own_space->memory;
  if (!memory)
    return NULL;
  struct {
    DLManagedTensor managed;
    python_tensor own;
  } *t = nf_alloc(sizeof *t);
  t->own = now.tensors[which];
  t->managed =
      (DLManagedTensor){{NULL, nf_dl_device(to_cpu ? NF_CPU : device), (int)t->own.rank,
                         nf_dl_type((nf_dtype)t->own.dtype), t->own.shape, t->own.strides, 0},
                        NULL,
                        release};
  t->managed.dl_tensor.data = (char *)memory + (t->own.address - (intptr_t)own_space->memory);
  return &t->managed;
}
