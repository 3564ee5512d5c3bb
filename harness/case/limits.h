// The calls that a target takes. They bound generation, shrinking and replay alike.
#ifndef NF_LIMITS_H
#define NF_LIMITS_H

#include "harness/case/case.h"
#include "harness/case/layouts.h"
#include "harness/case/range.h"

#define NF_DEFAULT_MAX_BYTES ((int64_t)256 << 20)

// Ranges of parameters, by name.
typedef struct {
  int count;
  struct {
    char name[NF_NAME_BYTES];
    nf_range range;
  } items[NF_MOST_PARAMS + 2];
} nf_param_limits;

typedef struct {
  nf_mask ops, dtypes; // a bit for each nf_op and nf_dtype
  unsigned takes;      // NF_TAKES_*
  nf_range length, rows;
  int64_t max_bytes;
  bool bars_nan;
  unsigned outputs; // the outputs that the target has; 0 for all
  int64_t most_ids; // how many outputs its id type can number; 0 for no limit
  nf_param_limits params;
  nf_signature signature; // the user's own, if the op is nf_kernel_op
} nf_limits;

// Narrows the limits by NAME=RANGE, or by several of those separated by spaces.
bool nf_param_limits_parse(const char *text, nf_param_limits *params, nf_error *error);
bool nf_param_limits_add(nf_param_limits *params, const nf_param_limits *more, nf_error *error);
// NULL if the parameter has no limits.
const nf_range *nf_param_range(const nf_param_limits *params, const char *name);
// For a param of the call's signature. False if nothing bounds it; the range is then any size.
bool nf_range_of_param(const nf_limits *limits, const nf_spec *spec, int param, nf_range *range);
// A call of the op with no shape yet.
nf_spec nf_spec_within(const nf_limits *limits, nf_op op, nf_dtype dtype);
// Makes a call with another signature one with the target's, if the two have the same arguments.
void nf_limits_adopt(const nf_limits *limits, nf_spec *spec);
// Brings the parameters within the limits and makes them legal, with a larger view if they need it.
void nf_limits_fit_params(const nf_limits *limits, nf_spec *spec);

static inline bool nf_limits_take(const nf_limits *limits, nf_op op, nf_dtype dtype) {
  return (limits->ops >> op) & (limits->dtypes >> dtype) & 1 && nf_op_takes(op, dtype);
}
// The fewest rows in a call of the op.
static inline int64_t nf_least_rows(const nf_limits *limits, nf_op op) {
  return nf_family_of(op)->form == NF_FLAT_ARRAY ? 1 : nf_max(limits->rows.min, 1);
}
// What --max-bytes counts: the input, in memory or as a dense array if that is larger.
int64_t nf_spec_bytes(const nf_spec *spec);
// The most outputs of one call, or elements of an input beside x, since they take memory too.
static inline int64_t nf_most_slices(int64_t max_bytes) { return nf_max(max_bytes / 16, 1 << 16); }
// The most elements in x; or with named sizes, in all tensors.
int64_t nf_max_elements(const nf_limits *limits, nf_op op, nf_dtype dtype);
// If the limits bar NaN, replaces each NaN in every input with a number.
void nf_limits_fit_values(const nf_limits *limits, const nf_spec *spec, void *const *inputs);
// Why the call is illegal or outside the limits, or NULL.
const char *nf_limits_refusal(const nf_limits *limits, const nf_spec *spec);

#endif
