// How many terms an output of arithmetic adds up, which is how many roundings it may have had.
#ifndef NF_TERMS_H
#define NF_TERMS_H

#include "reference/rounding_state.h"

// The longest dim, or the input elements for each of the fewest outputs.
double nf_terms_by_shape(const nf_evaluation *e);
// The same, corrected by runs of a user's reference. There must be an output in doubt.
double nf_terms_by_reference(nf_rounding *r);

#endif
