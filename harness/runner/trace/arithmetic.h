// Diagnoses for an output that is computed, and not chosen from the elements.
#ifndef NF_TRACE_ARITHMETIC_H
#define NF_TRACE_ARITHMETIC_H

#include "harness/runner/trace/explanation.h"

// The step that made the output's NaN or infinity, of operands that were none.
bool nf_find_non_finite(const nf_taint *t, nf_explanation *explanation);
// For any wrong output of an op that does arithmetic.
bool nf_find_wrong_number(const nf_taint *t, nf_explanation *explanation);

#endif
