// Along a very short dim, terms can cancel whatever the inputs are, as in `x - mean(x)`. No nudge
// then shows what another order of operations loses. With each element twice, it does show.
#ifndef NF_REPEATED_H
#define NF_REPEATED_H

#include "reference/rounding_state.h"

// Runs the reference with each such size doubled in turn. An output that this leaves as it was gets
// the spread that a nudge of the added copies gives it.
void nf_spread_by_repeating(nf_rounding *r);

#endif
