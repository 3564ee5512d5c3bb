// Where a wrong index came from.
#ifndef NF_INDICES_H
#define NF_INDICES_H

#include "harness/runner/trace/explanation.h"

// True if the right element (the winner) was selected, and only its index went wrong.
bool nf_find_wrong_index(const nf_taint *t, nf_explanation *explanation);
// The choice that took the winner's value, but kept the index of the element that it beat.
bool nf_find_stale_index(const nf_taint *t, nf_explanation *explanation);
// The step that made the output's index, for want of anything better.
bool nf_find_index_source(const nf_taint *t, nf_explanation *explanation);

#endif
