// The two processes of a host. protocol.h describes them.
#ifndef NF_WORKER_H
#define NF_WORKER_H

#include "harness/host/protocol.h"

// `fd` is the file behind `memory`.
_Noreturn void nf_worker_run(nf_host_memory *memory, int fd);
// Returns only when no worker can be started.
void nf_keeper_run(nf_host_memory *memory, int fd);

#endif
