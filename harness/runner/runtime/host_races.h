// The race check of what is not a kernel's thread: copies, and the host's own loads and stores.
#ifndef NF_PTX_HOST_RACES_H
#define NF_PTX_HOST_RACES_H

#include "shadow.h"

// Checks the running copy against the work that it is not ordered after, and remembers it.
void nf_races_range(nf_range_access range);
// While it is on, the host's accesses to pinned and managed memory are checked against the work
// that it has not waited for. The runner itself must not touch that memory then.
void nf_races_watch_host(bool is_on);

#endif
