// Turns a failure into a query for the CPU runner's tracer: which output, and which input is right.
#ifndef NF_TRACE_QUERY_H
#define NF_TRACE_QUERY_H

#include "harness/execute/trial.h"

// For a failure of the trial's last call.
void nf_make_trace_query(nf_trial *trial, const nf_failure *failure, nf_trace_query *q);

#endif
