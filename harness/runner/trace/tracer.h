// Runs the PTX runner's kernels a step at a time, and fills the graph.
#ifndef NF_TRACER_H
#define NF_TRACER_H

#include "harness/runner/trace/graph.h"

// With an empty graph.
void nf_trace_begin(void);
void nf_trace_end(void);

// The thread that last took a step, in the graph.
u32 nf_trace_thread(void);
// The code of the last kernel that ran, or NULL.
const nf_code *nf_trace_last_kernel(void);

#endif
