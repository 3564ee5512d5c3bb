// Runs a call's kernels with every element of the input unknown, and all else as it is.
#ifndef NF_EXECUTOR_H
#define NF_EXECUTOR_H

#include "harness/runner/symbolic/result.h"

// The call is made between these two.
void nf_symbolic_begin(const nf_symbolic_call *call, nf_symbolic_result *result);
void nf_symbolic_end(void);

#endif
