// The kernels that a call launches, from CUPTI or the CPU runner. For a closed library, that is
// the only sign of which code a shape reaches.
#ifndef NF_LAUNCHES_H
#define NF_LAUNCHES_H

#include "harness/runner/runner.h"

// Does nothing if CUPTI is missing or a profiler is using it, since it allows one subscriber.
void nf_launches_subscribe(const char *toolkit);
void nf_launches_from_runner(const char *kernel, nf_runner_dim grid, nf_runner_dim block,
                             size_t shared_bytes);

// A hash of this thread's launches since the last time, or 0 if there were none. It covers which
// kernels ran, their blocks, and the bit widths of their grids and shared memory; not how often.
// `grids` gets a hash of their exact grids.
uint32_t nf_launches_take(uint32_t *grids);

#endif
