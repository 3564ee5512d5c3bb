// What a worker learns from a call on the CPU: its edges and races, and where it went wrong.
#ifndef NF_WATCH_H
#define NF_WATCH_H

#include "harness/execute/device.h"
#include "harness/execute/protocol.h"

// Has the CPU runner report to the worker's first channel, the only one that it ever serves.
void nf_watch_runner(nf_worker_memory *memory);
// These go before and after a call. Unless kernels did all the work (`is_all_traced`), the trace
// has gaps, and no diagnosis is made from it.
void nf_watch_call(const nf_request *request, const nf_space *space);
void nf_finish_watched_call(const nf_request *request, const char *frame, nf_ending ending,
                            bool is_all_traced, nf_reply *reply);

#endif
