// What one output of arithmetic may be, given how far the reference's runs have strayed.
#ifndef NF_TOLERANCE_H
#define NF_TOLERANCE_H

#include "reference/rounding_state.h"

// Sets the nudge and the floor, which depend on shapes, dtypes and `uses_tf32`.
void nf_rounding_set_units(nf_rounding *r);
// Sets those, and what depends on the inputs. Results can be taken after this.
void nf_rounding_measure(nf_rounding *r);
// The absolute error that a finite float may have.
double nf_tolerance_of(nf_rounding *r, const nf_suspect *s);
#endif
