// The happens-before order of accesses, after the PTX manual's causality order. It comes from
// barriers, warp operations, release and acquire patterns, and the order of launches.
#ifndef NF_PTX_ORDER_H
#define NF_PTX_ORDER_H

#include "event_sets.h"

// What a write passes on to the threads that read it; 0 for nothing.
typedef u32 nf_message;

void nf_order_reset(void);
// Returns the time of a new launch or copy.
u32 nf_order_begin_work(void);
void nf_order_enter(int slot, bool is_new);

// The rest are about the block that runs. `how` has the flags of kernel.h.
nf_event nf_order_now(u32 thread);
void nf_order_sync_warp(unsigned warp, unsigned lanes);
void nf_order_arrive(unsigned barrier, unsigned warp, bool waits);
void nf_order_open(unsigned barrier, bool is_for_all);
void nf_order_fence(u32 thread, u32 how);
// The thread waits for the kernel before its own.
void nf_order_wait_for_kernel(u32 thread);
bool nf_order_has_waited(u32 thread);
// The message of a write. An atomic also passes on the `earlier` one that it read.
nf_message nf_order_send(u32 thread, u32 how, nf_message earlier);
void nf_order_receive(u32 thread, u32 how, nf_message number);

// Of these lanes in the event's warp, those whose access at the event's time is not ordered before
// the thread. If `is_lenient`, a message that it has read counts even with no fence after it.
u32 nf_order_unordered(nf_event earlier, u32 lanes, u32 thread, bool is_lenient);
// Whether a barrier or the order of launches puts the event before all that the block does now.
bool nf_order_is_before_block(nf_event event);
// Whether the event is in the running block, and no barrier for all has opened since.
bool nf_order_is_recent(nf_event event);

#endif
