// The lines at which a compiled target crashes.
#ifndef NF_CRASH_SITE_H
#define NF_CRASH_SITE_H

#include "harness/execute/protocol.h"

// In a worker, with the target loaded: has a crash leave its addresses in `memory`.
void nf_watch_for_crashes(nf_worker_memory *memory);
// In the supervisor: takes those, as ", at FILE:LINE" for each, or "". The text lasts until the
// next call.
const char *nf_take_crash_site(nf_worker_memory *memory);

#endif
