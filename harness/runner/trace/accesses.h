// Diagnoses about memory: what was not read, what was not written, and what should not have been.
#ifndef NF_ACCESSES_H
#define NF_ACCESSES_H

#include "harness/runner/trace/explanation.h"

typedef enum { NF_THE_WINNER, NF_ANY_MEMBER, NF_FOR_THE_OUTPUT } nf_skipped;

// The load that skipped an element. NF_FOR_THE_OUTPUT is for an output that one thread gathers.
bool nf_find_skipping_load(const nf_taint *t, nf_skipped what, nf_explanation *explanation);
// The load that took other threads' partial results, but not the winner (the right element).
bool nf_find_skipped_part(const nf_taint *t, nf_explanation *explanation);
// The last shuffle or load to deliver the winner; or with a thread, one whose result that thread
// left unused.
bool nf_find_dead_end(const nf_taint *t, u32 thread, nf_explanation *explanation);
// The store that put the winner in another output.
bool nf_find_misplaced_store(const nf_taint *t, nf_explanation *explanation);
bool nf_find_missing_store(const nf_taint *t, nf_explanation *explanation);
bool nf_find_stray_store(const nf_taint *t, nf_explanation *explanation);

#endif
