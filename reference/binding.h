// Between a call's spec and its signature, for the ops that do arithmetic.
#ifndef NF_BINDING_H
#define NF_BINDING_H

#include "reference/op.h"

// Indices are held as int64_t until they are sent to a target.
static inline nf_dtype nf_held_dtype(const nf_spec *spec, const nf_declaration *d) {
  return nf_dtype_of(d, (nf_types){spec->dtype, NF_I64, spec->dtype});
}

nf_binding nf_binding_of(const nf_spec *spec);
// Gives one of the signature's params this value, as near as its type allows. A call that has an
// `x` gets contiguous rows. nf_spec_fit must follow.
void nf_set_param(nf_spec *spec, int param, double value);
// The size that --length bounds, or else the one that is most like it; -1 if there is no size.
int nf_main_size(const nf_signature *signature);
// Of the outputs, or of all tensors.
double nf_count_elements(const nf_spec *spec, bool with_inputs);

// These two are for a call with named sizes. The first brings each scalar into its domain, and sets
// the spec's view.
void nf_fit_scalars(nf_spec *spec);
const char *nf_binding_refusal(const nf_spec *spec);

#endif
