// The minimizer's passes for an op that does arithmetic. They know a call only by its signature.
#ifndef NF_SHRINK_DRAFT_H
#define NF_SHRINK_DRAFT_H

#include "harness/case/draft.h"
#include "harness/search/shrink.h"

typedef struct {
  nf_shrink *s;
  nf_draft best; // as the call that is being shrunk
} nf_drafting;

// Takes over the proposal, which must be simpler.
bool nf_try_draft(nf_drafting *d, nf_draft proposal);

// shrink_numbers.c. The first takes out whole classes of special value.
void nf_shrink_classes(nf_drafting *d);
void nf_shrink_numbers(nf_drafting *d);

// False if the failure needs the layout of its `x`, which these passes do not keep.
bool nf_shrink_arithmetic(nf_shrink *s);
// Whether the case passes at the sizes of the signature's example.
bool nf_needs_other_shape(nf_shrink *s);

#endif
