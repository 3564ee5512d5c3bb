// Tells a call that hangs on the CPU runner from one that is only slow there.
#ifndef NF_SLOWNESS_H
#define NF_SLOWNESS_H

#include "harness/case/limits.h"

// Makes a call of any values, and returns the seconds of its average block; or a negative number if
// it does not return within `timeout`.
typedef double nf_block_timer(void *context, const nf_spec *spec, double timeout);

// For a call of which a block did not end within `limit` seconds. It is only slow if smaller calls
// come near that limit as they grow.
bool nf_is_only_slow(const nf_spec *spec, const nf_limits *limits, double limit,
                     nf_block_timer *timer, void *context);

#endif
