// Tries a simpler call, given as a draft, in place of the one that is being shrunk.
#ifndef NF_DRAFTING_H
#define NF_DRAFTING_H

#include "harness/case/draft.h"
#include "harness/search/shrink.h"

typedef struct {
  nf_shrink *s;
  nf_draft best; // as the call that is being shrunk
} nf_drafting;

// Takes over the proposal, which must be simpler.
bool nf_try_draft(nf_drafting *d, nf_draft proposal);
bool nf_try_input(nf_shrink *s, nf_input input);

#endif
