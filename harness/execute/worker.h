// The worker and its supervisor (see protocol.h). Both find the shared memory at NF_FIRST_FD.
#ifndef NF_WORKER_H
#define NF_WORKER_H

#include "harness/base/process.h"
#include "harness/execute/backend.h"

enum { NF_LIFELINE_FD = NF_FIRST_FD + 1, NF_LOAD_SECONDS = 120 };

extern const nf_backend nf_native_backend;

_Noreturn void nf_worker_run(nf_worker_memory *memory, const nf_backend *backend);
// The same, in a program that the setup's launcher has started.
_Noreturn void nf_worker_launched(const nf_backend *backend);
// Ends the worker. The supervisor passes the reply on.
_Noreturn void nf_worker_exit(nf_mailbox *mailbox, nf_ending ending, const char *reason);

// Returns only when no worker can be started.
void nf_supervisor_run(nf_worker_memory *memory);

#endif
