// The happens-before order of a launch's accesses. It comes from barriers, warp operations, and
// fences whose threads then pass on a value.
#ifndef NF_PTX_ORDER_H
#define NF_PTX_ORDER_H

#include "integers.h"

// Blocks are numbered from 1, as they start.
typedef struct {
  u32 time, block;
  u16 thread;
} nf_event;

// A set of events; 0 is the empty one.
typedef u32 nf_event_set;

void nf_order_reset(void);
void nf_order_enter(int slot, bool is_new);
// The rest are about the block that runs.
nf_event nf_order_now(u32 thread);
void nf_order_sync(unsigned warp, unsigned lanes);
void nf_order_fence(u32 thread, bool is_in_block);
// What a write of the thread passes on to those that read it.
nf_event_set nf_order_released(u32 thread);
void nf_order_acquire(u32 thread, nf_event_set events);
nf_event_set nf_order_join(nf_event_set a, nf_event_set b);
// Also true where it would take too long, or too much memory, to tell.
bool nf_order_is_before(nf_event earlier, u32 thread);
// Whether the event is in the running block, and no barrier has opened since.
bool nf_order_is_recent(nf_event event);

#endif
