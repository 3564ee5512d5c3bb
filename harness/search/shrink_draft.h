// The minimizer's passes for an op that does arithmetic. They know a call only by its signature.
#ifndef NF_SHRINK_DRAFT_H
#define NF_SHRINK_DRAFT_H

#include "harness/search/shrink.h"

// False if the failure needs the layout of its `x`, which these passes do not keep.
bool nf_shrink_arithmetic(nf_shrink *s);
// Whether the case passes at the sizes of the signature's example.
bool nf_needs_other_shape(nf_shrink *s);

#endif
