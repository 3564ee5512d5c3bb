// The part of a target's description that says how it is run and judged. It holds no pointers, so
// that engines and workers can read it from shared memory.
#ifndef NF_SETUP_H
#define NF_SETUP_H

#include "harness/case/arguments.h"
#include "harness/case/limits.h"
#include <linux/limits.h>

enum { NF_CPU = -1, NF_OPENCL_FIRST = 1 << 16, NF_MAX_GPUS = 16 };
static inline bool nf_is_cuda(int device) { return device != NF_CPU && device < NF_OPENCL_FIRST; }

typedef struct {
  int count, ordinals[NF_MAX_GPUS];
} nf_gpus;

typedef enum {
  NF_ENTRY_PLUGIN,  // a target of the module's nanfuzz_plugin()
  NF_ENTRY_ROWS,    // a user's row function
  NF_ENTRY_ADAPTER, // the wrapper that nanfuzz compiles around a function or a --call
  NF_ENTRY_PYTHON,  // a function or a target of a Python file
} nf_entry_kind;

// The integer type of a target's indices. A zeroed struct means int64_t.
typedef struct {
  int bits;
  bool is_unsigned;
} nf_index_type;

static inline int nf_index_bits(nf_index_type type) { return type.bits ? type.bits : 64; }

static inline nf_dtype nf_index_dtype(nf_index_type type) {
  return (nf_dtype)((type.is_unsigned ? NF_U8 : NF_I8) +
                    nf_first_bit((nf_mask)nf_index_bits(type) / 8));
}

// The dtype of `value`, for an op that does arithmetic. If unset, it is that of x.
typedef struct {
  bool is_set;
  nf_dtype dtype;
} nf_value_type;

static inline nf_dtype nf_value_dtype(nf_value_type type, const nf_spec *spec) {
  return type.is_set && nf_is_arithmetic(spec->op) ? type.dtype : spec->dtype;
}

// The user's code that helps to test a target.
typedef enum { NF_REFERENCE, NF_PREPARER, NF_CHECK, NF_HELPER_COUNT } nf_helper;

// What one worker process loads, and how it calls it.
typedef struct {
  char module[PATH_MAX];
  char entry[256];
  nf_entry_kind entry_kind;
  nf_index_type index_type;
  unsigned outputs; // as in nf_limits
  nf_value_type value_type;
  unsigned takes; // NF_TAKES_*, which decide how Python is given its axes
  int device;     // NF_CPU, a CUDA ordinal, or NF_OPENCL_FIRST plus an OpenCL one
  double timeout;
  int64_t max_bytes;
  char toolkit[PATH_MAX]; // where to look for CUPTI first
  char stages[PATH_MAX];  // the file of kernels that generate and judge on the device, or empty
  bool watches_launches;
  bool is_sanitized; // the input is then placed so that a sanitizer sees a read past its end
  bool is_python_call;
  bool has_torch_on_runner; // PyTorch's cuda:0 is the CPU runner
  // A command line that runs the worker, such as under Python or a sanitizer; or empty.
  char launcher[3 * PATH_MAX];

  // The rest is for the ops that do arithmetic.
  nf_signature signature; // as in nf_limits
  bool is_helper;
  nf_helper role;
  bool is_backward; // a Python function's gradients are taken with autograd
  bool takes_names; // a Python function gets the signature's inputs, and no axis
  bool uses_torch;  // it, or the target that it helps, works on PyTorch's tensors
  bool uses_tf32;
  bool is_solution; // to a problem in KernelBench's convention, so its own kernels must do the work
  bool has_axis;    // a helper is called as a target of `map` is
  bool is_generic;  // a helper computes in whatever float type it is given
  bool is_wide;     // or it takes only f64
  char partner[PATH_MAX]; // the --reference, from which a module takes its weights
  // If the reference is PyTorch's, its launcher. A worker that has `stages` then runs it too.
  char judge_launcher[3 * PATH_MAX];
} nf_worker_setup;

static inline nf_types nf_types_of(const nf_worker_setup *worker, const nf_spec *spec) {
  return (nf_types){spec->dtype, nf_index_dtype(worker->index_type),
                    nf_value_dtype(worker->value_type, spec)};
}

typedef enum { NF_SOME_RACES, NF_ALL_RACES, NF_NO_RACES } nf_race_checks;
typedef enum {
  NF_JUDGE_WHERE_IT_RUNS,
  NF_JUDGE_ON_CPU,
  NF_JUDGE_ON_DEVICE,
  NF_JUDGE_ON_BOTH
} nf_judge_place;

typedef struct {
  nf_worker_setup worker;
  nf_limits limits;
  nf_contract contract;
  nf_judge_place judge;
  nf_race_checks races; // which calls of a search are checked for races
  nf_gpus gpus;         // for fuzzing on several; `worker` has the first
  bool on_runner, compiles_per_shape;
  bool lacks_gpu; // the library holds CUDA code and there is no GPU, which may cause failures
  bool is_diff;   // each call also goes to `other`, and only a difference is a failure
  nf_worker_setup other, helpers[NF_HELPER_COUNT];
  char out[PATH_MAX]; // the campaign folder
} nf_setup;

// Whether any call may take far longer than those before it, so that none may be cut short.
static inline bool nf_may_compile(const nf_setup *setup) {
  return setup->compiles_per_shape || setup->worker.entry_kind == NF_ENTRY_PYTHON;
}

static inline bool nf_has_helper(const nf_setup *setup, nf_helper role) {
  return setup->helpers[role].is_helper;
}

#endif
