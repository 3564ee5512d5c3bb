// The sizes, scalars and layouts of a call with named sizes, within a target's limits.
#ifndef NF_NAMED_SIZES_H
#define NF_NAMED_SIZES_H

#include "harness/case/limits.h"

// `length` is for the main size, and `rows` for the others together. The call may still be illegal.
void nf_draw_named_sizes(nf_spec *spec, const nf_limits *limits, int64_t rows, int64_t length,
                         nf_rng *rng);
// Moves each size down to one that the limits and the signature allow, or else up; then fits the
// scalars.
void nf_fit_named_sizes(nf_spec *spec, const nf_limits *limits);
// Gives it the sizes of the signature's example. False if there is none.
bool nf_take_example_sizes(nf_spec *spec);

#endif
