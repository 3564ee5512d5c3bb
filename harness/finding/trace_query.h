// Puts a failure as a question to a worker.
#ifndef NF_TRACE_QUERY_H
#define NF_TRACE_QUERY_H

#include "harness/execute/trial.h"

// For a failure of the trial's last call.
void nf_ask(nf_trial *trial, const nf_failure *failure, nf_trace_query *q);

#endif
