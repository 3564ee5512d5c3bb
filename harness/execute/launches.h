// The kernels that a call launches, from CUPTI or the CPU runner. For a closed library, that is
// the only sign of which code a shape reaches.
#ifndef NF_LAUNCHES_H
#define NF_LAUNCHES_H

#include "harness/execute/protocol.h"

// Does nothing if CUPTI is missing or a profiler is using it, since it allows one subscriber.
void nf_launches_subscribe(const char *toolkit);
// While this is on, a kernel on any other stream starts late, so that a caller who does not wait
// for it sees no result. It needs CUPTI.
void nf_launches_delay_others(bool is_on, void *stream);
void nf_launches_from_runner(const char *kernel, nf_runner_dim grid, nf_runner_dim block,
                             size_t shared_bytes);

// Tells the reply of this thread's launches since the last time. Its hash `launches` covers which
// kernels ran, their blocks, and the bit widths of their grids and shared memory; not how often.
void nf_launches_take(nf_reply *reply);
void nf_launches_discard(void);

#endif
