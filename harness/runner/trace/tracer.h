// Runs kernels on the CPU runner one instruction at a time, and records their dataflow graph.
#ifndef NF_TRACER_H
#define NF_TRACER_H

#include "harness/runner/trace/graph.h"

// Starts tracing, with an empty graph.
void nf_trace_begin(void);
void nf_trace_end(void);

// The graph's number for the thread that last executed an instruction.
u32 nf_trace_thread(void);
// The code of the last kernel that ran, or NULL.
const nf_code *nf_trace_last_kernel(void);

#endif
