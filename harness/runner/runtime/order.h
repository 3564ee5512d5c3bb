// Which accesses of a launch happen before which: by barriers, meetings of lanes, and fences whose
// threads then pass on a value.
#ifndef NF_PTX_ORDER_H
#define NF_PTX_ORDER_H

#include "integers.h"

// Blocks are numbered from 1, as they start.
typedef struct {
  u32 time, block;
  u16 thread;
} nf_moment;

// A set of moments; 0 is the empty one.
typedef u32 nf_past;

void nf_order_reset(void);
void nf_order_enter(int slot, bool is_new);
// The rest are about the block that runs.
nf_moment nf_order_now(u32 thread);
void nf_order_meet(unsigned warp, unsigned lanes);
void nf_order_fence(u32 thread, bool is_in_block);
// What a write of the thread passes on to those that read it.
nf_past nf_order_released(u32 thread);
void nf_order_acquire(u32 thread, nf_past past);
nf_past nf_order_join(nf_past a, nf_past b);
// Also true where it would take too long, or too much memory, to tell.
bool nf_order_is_before(nf_moment earlier, u32 thread);
// Whether it is the block's own, and no barrier has come since.
bool nf_order_is_recent(nf_moment moment);

#endif
