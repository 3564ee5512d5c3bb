// A kernel often reads an element again in place of one past the end, as it cannot win twice. What
// it would select if it did is nonsense, and would spoil the summaries.
#ifndef NF_PROOF_REREADS_H
#define NF_PROOF_REREADS_H

#include "harness/search/proof/problem.h"

// Takes out of the kernel's expressions each such select whose test the solver shows to be
// constant. `answers` remembers those, for all tests of the same form.
void nf_drop_rereads(nf_problem *p, nf_table *answers);

#endif
