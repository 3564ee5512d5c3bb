// The lines at which a compiled target crashes.
#ifndef NF_CRASH_SITE_H
#define NF_CRASH_SITE_H

#include "harness/execute/protocol.h"

// In the worker, once the target is loaded: makes a crash record its addresses in `memory`.
void nf_watch_for_crashes(nf_worker_memory *memory);
// In the supervisor: clears the addresses and returns them as ", at FILE:LINE", or "" if there are
// none. The text lasts until the next call.
const char *nf_take_crash_site(nf_worker_memory *memory);

#endif
