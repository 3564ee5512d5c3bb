// The nanfuzz plug-in interface. A plug-in is a source file or shared library that lists its
// targets with NF_PLUGIN. docs/plugins.md has a whole example.
//
// In every field, zero means the default.
#ifndef NANFUZZ_TARGET_H
#define NANFUZZ_TARGET_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NF_TARGET_VERSION 2

// The six basic reductions. All other ops go by name.
enum {
  NF_OP_MAX = 1 << 0,
  NF_OP_MIN = 1 << 1,
  NF_OP_ARGMAX = 1 << 2,
  NF_OP_ARGMIN = 1 << 3,
  NF_OP_MAXLOC = 1 << 4,
  NF_OP_MINLOC = 1 << 5,
  NF_OPS_MAX = NF_OP_MAX | NF_OP_ARGMAX | NF_OP_MAXLOC,
  NF_OPS_MIN = NF_OP_MIN | NF_OP_ARGMIN | NF_OP_MINLOC,
};

enum {
  NF_DTYPE_F32 = 1 << 0,
  NF_DTYPE_F64 = 1 << 1,
  NF_DTYPE_F16 = 1 << 2,
  NF_DTYPE_BF16 = 1 << 3,
  NF_DTYPE_F8E4M3 = 1 << 4, // the fn kind: no infinity
  NF_DTYPE_F8E5M2 = 1 << 5,
  NF_DTYPE_I8 = 1 << 16,
  NF_DTYPE_I16 = 1 << 17,
  NF_DTYPE_I32 = 1 << 18,
  NF_DTYPE_I64 = 1 << 19,
  NF_DTYPE_U8 = 1 << 20,
  NF_DTYPE_U16 = 1 << 21,
  NF_DTYPE_U32 = 1 << 22,
  NF_DTYPE_U64 = 1 << 23,
};

enum { NF_OUTPUT_VALUE = 1 << 0, NF_OUTPUT_INDEX = 1 << 1 };

// The inputs that a target takes. With none of these it gets non-empty, contiguous rows:
// shape [rows, length], axis 1 reduced, starting on a 256-byte boundary.
enum {
  NF_TAKES_ANY_AXIS = 1 << 0,  // ranks 1 to 8, any one axis reduced
  NF_TAKES_AXIS_SETS = 1 << 1, // ranks 0 to 8, any set of axes reduced
  NF_TAKES_STRIDES = 1 << 2,   // permuted and sliced views
  NF_TAKES_REVERSED = 1 << 3,  // negative strides
  NF_TAKES_BROADCAST = 1 << 4, // zero strides, and other views whose elements share memory
  NF_TAKES_UNALIGNED = 1 << 5, // a start that is aligned to the element only
  NF_TAKES_EMPTY = 1 << 6,     // dims of size 0
};

enum {
  NF_USES_CUDA = 1 << 0, // tensors are in device memory
  // On a GPU, may be called from several threads at once, and puts all its work on `stream`.
  NF_CONCURRENT = 1 << 1,
  // A new shape costs a compile, so each one should get many sets of values.
  NF_COMPILES_PER_SHAPE = 1 << 2,
};

typedef enum {
  NF_OK,
  NF_UNSUPPORTED,   // counted as skipped
  NF_OUT_OF_MEMORY, // counted as skipped
  NF_ERROR,         // a finding
} nf_status;

typedef struct nf_target nf_target;

// One of an op's further inputs, or one of its parameters.
typedef struct {
  const char *name;
  const DLTensor *tensor; // contiguous, with one dim; `offsets` and `ids` are int64
  int64_t size;           // for a parameter of the element type, its bits
} nf_argument;

typedef struct {
  uint32_t size;  // of this struct, in the nanfuzz that makes the call
  uint32_t op;    // one NF_OP_*, or 0
  uint32_t dtype; // one NF_DTYPE_*
  uint32_t axes;  // bit d is set if axis d is reduced
  int64_t rows;   // the number of slices: the product of the kept dims
  int64_t length; // of each slice: the product of the reduced dims
  // `data` points at element [0, ..., 0]; strides are always given, in elements.
  const DLTensor *input;
  // Contiguous, with the shape that the op gives them. For a reduction both are always valid, and
  // the op says which are judged. An index is an int64, row-major over the reduced axes.
  const DLTensor *value;
  const DLTensor *index;
  void *stream;  // a cudaStream_t, where the target uses CUDA; nanfuzz waits for the work
  char *message; // for the reason, with any status but NF_OK
  size_t message_size;
  const nf_target *target;
  const char *op_name;
  uint32_t is_max; // false for an op that takes the least
  uint32_t argument_count;
  const nf_argument *arguments;
} nf_call;

// By the names of docs/ops.md. They give NULL, or 0, for a name that the op lacks.
static inline const DLTensor *nf_call_tensor(const nf_call *call, const char *name) {
  for (uint32_t i = 0; i < call->argument_count; i++)
    if (strcmp(call->arguments[i].name, name) == 0)
      return call->arguments[i].tensor;
  return NULL;
}
static inline int64_t nf_call_size(const nf_call *call, const char *name) {
  for (uint32_t i = 0; i < call->argument_count; i++)
    if (strcmp(call->arguments[i].name, name) == 0)
      return call->arguments[i].size;
  return 0;
}

struct nf_target {
  const char *name;
  const char *summary; // one line
  nf_status (*reduce)(const nf_call *call);
  uint32_t ops;         // NF_OP_*
  uint32_t dtypes;      // NF_DTYPE_*
  uint32_t takes;       // NF_TAKES_*
  uint32_t flags;       // NF_USES_CUDA and the like
  const char *contract; // a preset's name, or the text of a contract file; default "numpy"
  const char *version;  // of the code under test, for reports
  int64_t min_length, max_length, length_multiple;
  int64_t min_rows, max_rows;
  // The template of a standalone repro: text for the top of the file, and statements that make
  // one call. docs/plugins.md lists the names that the statements may use.
  const char *repro_head;
  const char *repro_call;
  const void *context;  // the plug-in's own
  const char *op_names; // more ops, between commas: "cummax,cummin"
  uint32_t outputs;     // NF_OUTPUT_*: those that it writes, if not all
  const char *params;   // limits, as for --param and between spaces: "k=1:32 pad_h=0"
};

typedef struct {
  uint32_t version;     // NF_TARGET_VERSION
  uint32_t target_size; // sizeof(nf_target)
  uint32_t count;
  const nf_target *targets;
} nf_plugin;

__attribute__((visibility("default"))) const nf_plugin *nanfuzz_plugin(void);

// Exports an array of nf_target.
#define NF_PLUGIN(array)                                                                           \
  const nf_plugin *nanfuzz_plugin(void) {                                                          \
    static const nf_plugin plugin = {NF_TARGET_VERSION, sizeof(nf_target),                         \
                                     sizeof(array) / sizeof(nf_target), (array)};                  \
    return &plugin;                                                                                \
  }

#ifdef __cplusplus
}
#endif

#endif
