// python-worker.so: the worker as a library, which nanfuzz/_worker.py loads with ctypes. It is
// built against no Python, so it serves any.
#include "harness/execute/launches.h"
#include "harness/execute/watch.h"
#include "harness/execute/worker.h"
#include "harness/runner/runtime/device.h"
#include "harness/runner/runtime/host_ops.h"
#include "harness/target/tensor.h"

#include <stdio.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

// Every field is an int64, for one struct.unpack. A tensor's `address` is on the device, where a
// --call writes its outputs. A Python function's go to `result`, in shared memory.
typedef struct {
  int64_t address, result, dtype, rank, shape[NF_MAX_RANK], strides[NF_MAX_RANK];
} python_tensor;

typedef struct {
  // Python sets these two. The first comes as the outputs that are wanted, or 0.
  int64_t outputs; // those that the function gave
  int64_t flags;   // IS_WIDE, USES_TF32 and IS_BORROWED
  int64_t is_traced, is_symbolic, stays_on_device;
  int64_t op, axes, schedule, stream, is_timed, tidies, takes, dtype, target_dtype;
  int64_t tensor_count, scalar_count;
  python_tensor tensors[NF_MOST_TENSORS + 1]; // the last is WHOLE_FRAME
  struct {
    int64_t bits, dtype;
  } scalars[NF_MOST_SCALARS];
} python_call;
enum { IS_WIDE = 1, USES_TF32 = 2, IS_BORROWED = 4, WHOLE_FRAME = NF_MOST_TENSORS };

// For judging a call on the device. Python fills in the counts and what follows them.
typedef struct {
  double relative, absolute, nudge;
  int64_t outputs_end, nudged_inputs;
  int64_t judged, undefined, sensitive, seen, kept_inputs, passes;
} python_bound;

// These return an nf_exit and an nf_ending, and may write NF_MESSAGE_BYTES of text.
typedef int python_load(const char *file, const char *entry, int device, char *message);
typedef int python_reduce(python_call *call, char *message);
// With no bound, it is called before the target.
typedef void python_judge(python_call *call, python_bound *bound);

static nf_backend backend;
static python_load *load_target;
static python_reduce *reduce;
static python_judge *judge_in_python;
static python_call now;
static nf_arguments arguments;
static const nf_signature *signature; // of a call with named sizes
static int device;
static const nf_worker_setup *setup;
static nf_mailbox *mailbox;
static nf_space *own_space;
static nf_frame frame;
static int copies_made; // in the call under way

static bool load(nf_worker_memory *memory, bool *is_concurrent, nf_error *error) {
  *is_concurrent = false;
  device = memory->setup.device;
  setup = &memory->setup;
  mailbox = &memory->mailboxes[0];
  if (setup->entry_kind != NF_ENTRY_PYTHON) { // only its reference needs Python
    backend.call = nf_native_backend.call;
    return nf_native_backend.load(memory, &(bool){false}, error);
  }
  backend.answers_in_channel = !setup->is_python_call && !setup->has_torch_on_runner;
  nf_watch_runner(memory);
  error->status =
      (nf_exit)load_target(memory->setup.module, memory->setup.entry, device, error->text);
  return error->status == NF_EXIT_CLEAN;
}

static void lend_to_runner(const nf_request *request, const nf_space *space) {
  nf_watch_call(request, space);
  nf_ptx_host_has_computed();
  nf_ptx_open(false);
  char *lent = nf_ptx_map_frame(space->memory, (uint64_t)frame.size);
  for (int i = arguments.tensor_count; i-- > 0;) {
    const nf_tensor *t = &arguments.tensors[i];
    now.tensors[i].address =
        (intptr_t)nf_ptx_bound(lent + t->start, (uint64_t)t->bytes, !t->is_output) +
        nf_bytes_below(t);
  }
}

static void describe_call(const nf_request *request, nf_space *space) {
  const nf_spec *spec = &request->spec;
  const bool stays_on_device = space->is_generated && nf_is_arithmetic(spec->op);
  frame = nf_frame_of(spec);
  signature = nf_has_named_sizes(spec->op) ? nf_signature_of(spec) : NULL;
  nf_place_arguments(spec, setup, &arguments);
  const int64_t head[] = {setup->outputs,
                          0,
                          request->wants_trace || request->is_symbolic,
                          request->is_symbolic,
                          stays_on_device && !setup->has_torch_on_runner,
                          spec->op,
                          nf_shown_view(spec->op, spec->view).axes,
                          spec->schedule,
                          (intptr_t)space->stream,
                          request->timed_calls > 0,
                          request->measures_memory,
                          setup->takes,
                          spec->dtype,
                          request->target_dtype,
                          arguments.tensor_count,
                          arguments.scalar_count};
  _Static_assert(sizeof head == offsetof(python_call, tensors), "one for each field");
  memcpy(&now, head, sizeof head);
  for (int i = 0; i < arguments.tensor_count; i++) {
    const nf_tensor *t = &arguments.tensors[i];
    python_tensor *own = &now.tensors[i];
    *own = (python_tensor){(intptr_t)(space->memory + t->start + nf_bytes_below(t)), 0, t->dtype,
                           t->view.rank};
    own->result = own->address + (backend.answers_in_channel ? space->shared - space->memory : 0);
    memcpy(own->shape, t->view.shape, sizeof own->shape);
    memcpy(own->strides, t->view.strides, sizeof own->strides);
  }
  for (int i = 0; i < arguments.scalar_count; i++) {
    now.scalars[i].bits = arguments.scalars[i].bits;
    now.scalars[i].dtype = arguments.scalars[i].dtype;
  }
  now.tensors[WHOLE_FRAME] =
      (python_tensor){(intptr_t)space->memory, 0, NF_U8, 1, {frame.size}, {1}};
  own_space = space;
  copies_made = 0;
}

static nf_ending call(const nf_request *request, nf_space *space, nf_reply *reply) {
  const nf_spec *spec = &request->spec;
  describe_call(request, space);
  if (setup->has_torch_on_runner)
    lend_to_runner(request, space);
  const nf_ending ending = (nf_ending)reduce(&now, reply->message);
  // An op of PyTorch's is traced only roughly: enough to follow a number, but not a winner.
  if (setup->has_torch_on_runner)
    nf_finish_watched_call(request, space->memory, ending,
                           !nf_ptx_host_has_computed() || nf_is_arithmetic(spec->op), reply);
  reply->outputs = ending == NF_ENDED_OK && !now.is_timed ? (unsigned)now.outputs : 0;
  reply->is_borrowed = now.flags & IS_BORROWED;
  reply->is_wide = now.flags & IS_WIDE;
  reply->uses_tf32 = now.flags & USES_TF32 || nf_has_multiplied_tf32;
  return ending;
}

static const nf_request *judged_request;

static void keep_inputs(const nf_request *request, nf_space *space) {
  describe_call(judged_request = request, space);
  judge_in_python(&now, NULL);
}

static void judge(const nf_input_task *task, nf_call_report *report) {
  python_bound bound = {task->relative, task->absolute, task->nudge, task->outputs_end};
  for (int t = 0; t < task->count; t++)
    bound.nudged_inputs |= (task->inputs[t].rule.bounds.kind == NF_ANY_VALUE) << t;
  describe_call(judged_request, own_space);
  judge_in_python(&now, &bound);
  report->judged = (uint64_t)bound.judged;
  report->skipped[NF_SKIP_UNDEFINED - NF_SKIP_RULES] = (uint64_t)bound.undefined;
  report->skipped[NF_SKIP_SENSITIVE - NF_SKIP_RULES] = (uint64_t)bound.sensitive;
  report->seen = bound.passes ? (uint64_t)bound.seen : NF_SAW_UNDECIDED;
  report->read = !bound.kept_inputs; // so the checksums differ, and the CPU gets the inputs too
}

static const char *as_text(json_t *object) {
  static char *text;
  free(text);
  text = json_dumps(object, 0);
  json_decref(object);
  return text;
}

// Starts the time limit of the call under way again.
EXPORTED void nf_python_has_progressed(void) { mailbox->heartbeat++; }

EXPORTED void nf_python_delay_other_streams(bool is_on, void *stream) {
  if (!setup->is_sanitized)
    nf_launches_subscribe(setup->toolkit);
  nf_launches_delay_others(is_on, stream);
}

// How the code is to be called, as JSON.
EXPORTED const char *nf_python_setup(void) {
  return as_text(json_pack("{si si sb sb sb sb sb sb so}", "device", device, "role",
                           setup->is_helper ? (int)setup->role : -1, "on_runner",
                           setup->has_torch_on_runner, "takes_names", setup->takes_names,
                           "is_backward", setup->is_backward, "uses_torch", setup->uses_torch,
                           "has_axis", setup->has_axis, "is_solution", setup->is_solution,
                           "partner", nf_json_string(setup->partner)));
}

// The names of the current call's tensors and scalars, as JSON. With named sizes, "inputs" and
// "outputs" have their places in those two lists, one after the other.
EXPORTED const char *nf_python_names(void) {
  json_t *names = json_array(), *bools = json_array(), *inputs = json_array(),
         *outputs = json_array();
  for (int i = 0; i < arguments.tensor_count + arguments.scalar_count; i++) {
    const int k = i - arguments.tensor_count;
    json_array_append_new(
        names, json_string(k < 0 ? arguments.tensors[i].name : arguments.scalars[k].name));
    json_array_append_new(
        bools, json_boolean(k < 0 ? arguments.tensors[i].is_bool : arguments.scalars[k].is_bool));
    if (!signature && k < 0 && arguments.tensors[i].is_output)
      json_array_append_new(outputs, json_integer(i));
  }
  for (int i = 0; signature && i < signature->argument_count; i++) {
    const int which = signature->arguments[i];
    json_array_append_new(inputs,
                          json_integer(which < NF_MOST_TENSORS
                                           ? which
                                           : which - NF_MOST_TENSORS + arguments.tensor_count));
  }
  for (int i = 0; signature && i < signature->output_count; i++)
    json_array_append_new(outputs, json_integer(signature->outputs[i]));
  return as_text(json_pack("{sosososo}", "names", names, "bools", bools, "inputs", inputs,
                           "outputs", outputs));
}

// "NAME FORM OUTPUTS IS_ARITHMETIC", and then "NAME:KIND" for each extra and parameter; NULL after
// the last op.
EXPORTED const char *nf_python_op(int op) {
  static const char *const kinds[] = {
      [NF_SIZE] = "size", [NF_IMPLIED] = "implied", [NF_ELEMENT] = "element"};
  static const char *const roles[] = {
      [NF_PARTNERS] = "input", [NF_IDS] = "input", [NF_BOUNDS] = "input", [NF_STARTS] = "start"};
  static char text[512];
  if (op >= nf_op_count)
    return NULL;
  const nf_op_row *row = nf_ops[op];
  int used = sprintf(text, "%s %d %u %d", row->name, row->family->form, row->outputs,
                     row->family->is_arithmetic);
  for (const nf_extra *e = row->extras; e->name; e++)
    used += sprintf(text + used, " %s:%s", e->name, roles[e->role]);
  for (const nf_param *p = row->params; p->name; p++)
    used += sprintf(text + used, " %s:%s", p->name, kinds[p->kind]);
  const nf_signature *s = nf_has_named_sizes(op) ? row->parsed : NULL;
  for (const uint8_t *a = s ? s->arguments : NULL; s && a < s->arguments + s->argument_count; a++)
    used +=
        sprintf(text + used, " %s:named",
                *a < NF_MOST_TENSORS ? s->tensors[*a].name : s->params[*a - NF_MOST_TENSORS].name);
  return text;
}

EXPORTED _Noreturn void nf_python_serve(python_load *loader, python_reduce *reducer,
                                        python_judge *judger) {
  backend = (nf_backend){load, call, false, keep_inputs, judge};
  judge_in_python = judger;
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
  t->managed = (DLManagedTensor){
      {NULL,
       nf_dl_device(setup->has_torch_on_runner && which != WHOLE_FRAME ? 0
                    : to_cpu                                           ? NF_CPU
                                                                       : device),
       (int)t->own.rank, nf_dl_type((nf_dtype)t->own.dtype), t->own.shape, t->own.strides, 0},
      NULL,
      release};
  t->managed.dl_tensor.data = (char *)memory + (t->own.address - (intptr_t)own_space->memory);
  return &t->managed;
}
