// The arguments of a call, as a target gets them. Frames, adapters and repros loop over these, and
// know nothing else of an op.
#ifndef NF_ARGUMENTS_H
#define NF_ARGUMENTS_H

#include "reference/binding.h"

typedef struct {
  const char *name;
  nf_dtype dtype;
  bool is_bool, is_output;
  int part;     // of the call's nf_input, or -1 if it is only an output
  int declared; // its number in the signature of an op that does arithmetic, or -1
  nf_view view;
  int64_t start, bytes; // in the frame, once it is placed; from its lowest element
} nf_tensor;

typedef struct {
  char name[NF_NAME_BYTES + 8];
  nf_dtype dtype;
  bool is_bool;
  bool is_implied; // a function that gets whole arrays does not get it
  int64_t bits;
} nf_scalar;

// A call that has an `x` has these tensors, and then its extras.
enum { NF_VALUE_TENSOR, NF_INDEX_TENSOR, NF_X_TENSOR };
enum { NF_MOST_SCALARS = NF_MOST_PARAMS + NF_MOST_INPUT_TENSORS * NF_MAX_RANK + 1 };

typedef struct {
  int tensor_count, scalar_count;
  nf_tensor tensors[NF_MOST_TENSORS];
  nf_scalar scalars[NF_MOST_SCALARS]; // the sizes and strides too
} nf_arguments;

// The names and types depend only on the op, its signature and the dtype.
void nf_arguments_of(const nf_spec *spec, nf_types types, nf_arguments *arguments);
// The output with this number in the signature.
const nf_tensor *nf_output_tensor(const nf_arguments *arguments, int declared);
nf_view nf_view_with_layout(nf_view view, nf_named_layout layout);
extern const char *const nf_named_layouts[]; // it ends with NULL

// What `value` holds before a scatter is an input of that name too, which a call does not see.
static inline bool nf_is_start(const nf_tensor *t, const nf_spec *spec) {
  return t->part > 0 && !nf_has_named_sizes(spec->op) &&
         nf_ops[spec->op]->extras[t->part - 1].role == NF_STARTS;
}
// From the tensor's start to its element [0, ..., 0].
static inline int64_t nf_bytes_below(const nf_tensor *t) {
  return (nf_view_origin(&t->view) - t->view.offset) * nf_formats[t->dtype].size;
}

#endif
