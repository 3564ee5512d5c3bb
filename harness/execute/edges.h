// Edge coverage of a target that was compiled with it: by clang as flags or counters, or by gcc
// with trace-pc. The worker exports the callbacks that such code calls.
#ifndef NF_EDGES_H
#define NF_EDGES_H

#include "harness/execute/protocol.h"

// Fills `edges` with the edges taken since the last collection, and resets them.
void nf_edges_collect(uint8_t edges[NF_EDGE_BYTES]);

#endif
