// What a worker measures: its memory, and the time of calls.
#ifndef NF_MEASURE_H
#define NF_MEASURE_H

#include "harness/execute/backend.h"

#include <sys/types.h>

// A process's private memory; 0 if it is gone.
int64_t nf_rss_bytes(pid_t pid);
void nf_measure_memory(const nf_device *device, int64_t memory[NF_MEMORY_KINDS]);
// Makes the request's timed calls, after some to warm up, and sets the reply's seconds.
bool nf_time_calls(const nf_device *device, const nf_backend *backend, bool is_concurrent,
                   const nf_request *request, nf_space *space, nf_reply *reply);

#endif
