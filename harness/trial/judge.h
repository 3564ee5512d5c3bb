// Judges the frame that a call left behind.
#ifndef NF_JUDGE_H
#define NF_JUDGE_H

#include "harness/trial/trial.h"

void nf_outcome_add_whole(nf_outcome *outcome, nf_kind kind);

// `earlier` holds the outputs of the last call on the same input, or is NULL.
void nf_judge_frame(const nf_contract *contract, const nf_spec *spec, const void *slices,
                    const char *frame, const char *earlier, nf_outcome *outcome);

#endif
