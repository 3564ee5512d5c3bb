// Sets of events that fences make and threads pass on. They share their parts, as a graph.
#ifndef NF_PTX_EVENT_SETS_H
#define NF_PTX_EVENT_SETS_H

#include "../internal.h"
#include "integers.h"

// Blocks are numbered from 1, as they start.
typedef struct {
  u32 time, block, thread;
} nf_event;

// 0 is the empty set.
typedef u32 nf_event_set;

// What a thread comes after in its own block: its own events before `fence`, those of its warp and
// its block before these times, and those of each warp before its time in `warp_times`, if any.
typedef struct {
  nf_event fence;
  u32 warp_time, block_time;
  const u32 *warp_times;
} nf_past;

void nf_sets_reset(void);
nf_event_set nf_set_of(nf_past past, nf_event_set more);
nf_event_set nf_set_join(nf_event_set a, nf_event_set b);
bool nf_set_has(nf_event_set set, nf_event event);

#endif
