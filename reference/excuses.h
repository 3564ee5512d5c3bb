// The last runs of the reference before an output is reported: for a NaN that no input caused, and
// for an overflow that another order of operations could cause.
#ifndef NF_EXCUSES_H
#define NF_EXCUSES_H

#include "reference/rounding_state.h"

// The lowest finite number is a mask for an output that is the same with -inf in its place.
void nf_tell_masks_apart(nf_rounding *r);
// Settles the suspects for which more runs show that no one result is due.
void nf_excuse_nans(nf_rounding *r);
void nf_excuse_undefined_rows(nf_rounding *r);
void nf_excuse_overflows(nf_rounding *r);

#endif
