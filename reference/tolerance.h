// What one output of arithmetic may be, given how far the reference's runs have strayed.
#ifndef NF_TOLERANCE_H
#define NF_TOLERANCE_H

#include "reference/rounding.h"

// The absolute error that a finite float may have.
double nf_tolerance_of(nf_rounding *r, const nf_suspect *s);
// The lowest finite number is a mask for an output that is the same with -inf in its place.
void nf_tell_masks_apart(nf_rounding *r);
// Settles the suspects for which more runs show that no one result is due.
void nf_excuse_nans(nf_rounding *r);
void nf_excuse_undefined_rows(nf_rounding *r);
void nf_excuse_overflows(nf_rounding *r);

static inline nf_number nf_exact_of(const nf_rounding *r, const nf_suspect *s) {
  return r->exact.outputs[s->tensor][s->at];
}
static inline void nf_leave_unjudged(nf_rounding *r, nf_suspect *s, nf_skip_rule rule) {
  r->skipped[rule]++;
  s->is_settled = true;
}
static inline bool nf_is_in_f64(const nf_rounding *r) { return r->floor < 0x1p-40; }

#define NF_FOR_SUSPECTS(s, r)                                                                      \
  for (nf_suspect *s = (r)->suspects; (s) && (s) < (r)->suspects + (r)->suspect_count; (s)++)      \
    if (!(s)->is_settled)

#endif
