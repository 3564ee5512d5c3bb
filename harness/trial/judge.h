// Judges the frame that a call left behind.
#ifndef NF_JUDGE_H
#define NF_JUDGE_H

#include "harness/trial/trial.h"

void nf_outcome_add_whole(nf_outcome *outcome, nf_kind kind);

// `earlier` holds the outputs of the last call on the same input, or is NULL.
void nf_judge_frame(const nf_contract *contract, const nf_spec *spec, const void *slices,
                    const char *frame, const char *earlier, nf_outcome *outcome);

// The frames that two targets left behind for one input.
void nf_judge_pair(const nf_contract *contract, const nf_spec *spec, const void *slices,
                   const char *first, const char *second, nf_outcome *outcome);
// Makes int64_t of the narrower indices that a target wrote, as if it had written those.
void nf_widen_indices(nf_index_type type, const nf_spec *spec, char *frame);
nf_result nf_result_at(const char *frame, const nf_frame *at, int size, int64_t slice);

// A host's memory, as it is measured after each span of calls.
typedef struct {
  int span, count;
  int64_t last[NF_MEMORY_KINDS], least[NF_MEMORY_KINDS], most[NF_MEMORY_KINDS]; // growth in a span
} nf_growth;

// It is a leak if one kind of memory grows in every span but the first, by more than bookkeeping
// explains; an interpreter has more of that.
void nf_judge_growth(nf_growth *growth, const int64_t memory[NF_MEMORY_KINDS], bool is_interpreted,
                     nf_outcome *outcome);

#endif
