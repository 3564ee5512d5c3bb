// Barriers and warps need only the time at which they last synchronized. Fences need a graph.
#include "order.h"

#include "../internal.h"

#include <stdlib.h>
#include <string.h>

enum { WARPS = NF_MAX_THREADS / NF_WARP, MOST_NODES = 1 << 21, MOST_VISITS = 1 << 14 };

// A set of events: those before a fence in its thread, those before that thread last synchronized
// with its warp and its block, and those in the two `parts`.
typedef struct {
  nf_event fence;
  u32 warp_time, block_time;
  bool is_in_block;
  nf_event_set parts[2];
  u32 visit;
} node;

typedef struct {
  u32 all_synced;               // when all 32 lanes last synchronized
  u32 synced[NF_WARP][NF_WARP]; // when lane i last synchronized with lane j, in a partial mask
  bool has_parts;
} warp;

typedef struct {
  u32 number, barrier;
  bool has_events; // some thread has acquired or released something
  warp warps[WARPS];
  nf_event_set acquired[NF_MAX_THREADS], released[NF_MAX_THREADS];
} block;

static block **slots, *running;
static int slot_count;
static node *nodes;
static u32 now, blocks, node_count, visits;

void nf_order_reset(void) {
  nodes = nodes ? nodes : nf_require(calloc(MOST_NODES, sizeof *nodes));
  now = node_count = 1;
  blocks = visits = 0;
}

void nf_order_enter(int slot, bool is_new) {
  if (slot == slot_count) {
    slots = nf_require(realloc(slots, (size_t)++slot_count * sizeof(block *)));
    slots[slot] = nf_require(calloc(1, sizeof(block)));
  }
  running = slots[slot];
  if (!is_new)
    return;
  for (warp *w = running->warps; w < running->warps + WARPS; w++) {
    if (w->has_parts)
      memset(w, 0, sizeof *w);
    w->all_synced = 0;
  }
  if (running->has_events) {
    memset(running->acquired, 0, sizeof running->acquired);
    memset(running->released, 0, sizeof running->released);
  }
  running->number = ++blocks;
  running->barrier = 0;
  running->has_events = false;
}

nf_event nf_order_now(u32 thread) { return (nf_event){now, running->number, (u16)thread}; }

static nf_event_set add(node n) {
  if (node_count == MOST_NODES)
    return 0;
  nodes[node_count] = n;
  return node_count++;
}

nf_event_set nf_order_join(nf_event_set a, nf_event_set b) {
  if (!a || !b || a == b || nodes[a].parts[1] == b)
    return a ? a : b;
  const u32 times[] = {nodes[a].fence.time, nodes[b].fence.time};
  return add((node){{times[times[0] < times[1]]}, .parts = {a, b}});
}

// `lanes` repeats for each 32 threads.
static void share(nf_event_set *sets, u32 count, u32 lanes) {
  nf_event_set all = 0, last = 0;
  for (u32 i = 0; i < count; i++) {
    if (lanes >> i % NF_WARP & 1 && sets[i] && sets[i] != last) {
      all = nf_order_join(all, sets[i]);
      last = sets[i];
    }
  }
  for (u32 i = 0; i < count; i++)
    sets[i] = lanes >> i % NF_WARP & 1 ? all : sets[i];
}

static void sync_some_lanes(warp *w, u32 lanes) {
  u32 known[NF_WARP] = {0};
  for (u32 rest = lanes; rest; rest &= rest - 1)
    for (u32 k = 0, *own = w->synced[__builtin_ctz(rest)]; k < NF_WARP; k++)
      known[k] = lanes >> k & 1 ? now : own[k] > known[k] ? own[k] : known[k];
  for (u32 rest = lanes; rest; rest &= rest - 1)
    memcpy(w->synced[__builtin_ctz(rest)], known, sizeof known);
  w->has_parts = true;
}

void nf_order_sync(unsigned warp_number, unsigned lanes) {
  now++;
  if (!lanes)
    running->barrier = now;
  else if (lanes == ~0U)
    running->warps[warp_number].all_synced = now;
  else
    sync_some_lanes(&running->warps[warp_number], lanes);
  if (running->has_events) {
    const u32 first = warp_number * NF_WARP, count = lanes ? NF_WARP : NF_MAX_THREADS;
    share(running->acquired + first, count, lanes ? lanes : ~0U);
    share(running->released + first, count, lanes ? lanes : ~0U);
  }
}

void nf_order_fence(u32 thread, bool is_in_block) {
  const warp *w = &running->warps[thread / NF_WARP];
  const u32 part = w->synced[thread % NF_WARP][thread % NF_WARP];
  now++;
  const nf_event_set own = add((node){nf_order_now(thread),
                                      part > w->all_synced ? part : w->all_synced,
                                      running->barrier,
                                      is_in_block,
                                      {running->acquired[thread]}});
  running->released[thread] = nf_order_join(running->released[thread], own);
  running->has_events = true;
}

nf_event_set nf_order_released(u32 thread) { return running->released[thread]; }

void nf_order_acquire(u32 thread, nf_event_set events) {
  running->acquired[thread] = nf_order_join(running->acquired[thread], events);
  running->has_events |= events != 0;
}

static bool holds(nf_event_set events, nf_event m) {
  static nf_event_set stack[MOST_VISITS + 2];
  int depth = 0;
  stack[depth++] = events;
  visits++;
  for (int left = MOST_VISITS; depth && left; left--) {
    node *n = &nodes[stack[--depth]];
    if (n->fence.time <= m.time || n->visit == visits ||
        (n->is_in_block && n->fence.block != running->number))
      continue;
    n->visit = visits;
    if (n->fence.block == m.block &&
        (n->fence.thread == m.thread || m.time < n->block_time ||
         (n->fence.thread / NF_WARP == m.thread / NF_WARP && m.time < n->warp_time)))
      return true;
    stack[depth++] = n->parts[0];
    stack[depth++] = n->parts[1];
  }
  return depth > 0;
}

bool nf_order_is_recent(nf_event m) {
  return m.block == running->number && m.time >= running->barrier;
}

bool nf_order_is_before(nf_event m, u32 thread) {
  const warp *w = &running->warps[thread / NF_WARP];
  if (m.block == running->number &&
      (m.thread == thread || m.time < running->barrier ||
       (m.thread / NF_WARP == thread / NF_WARP &&
        (m.time < w->all_synced || m.time < w->synced[thread % NF_WARP][m.thread % NF_WARP]))))
    return true;
  return node_count == MOST_NODES || holds(running->acquired[thread], m);
}
