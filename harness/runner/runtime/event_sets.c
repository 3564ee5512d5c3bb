// A query walks a set's graph from its latest node back to the event's time. The walk is kept, and
// goes on from there for the next query of the same set.
#include "event_sets.h"

#include <string.h>

enum { MOST_NODES = 1 << 24, MOST_BLOCKS = 1 << 28 };

// A join has no past of its own, but for the time of its later part.
typedef struct {
  nf_past past;
  nf_event_set parts[2];
  u32 walk;          // the latest that came to it
  nf_event_set next; // among the nodes of its warp in that walk
  bool is_join;
} node;

// What the walk has found of one block.
typedef struct {
  u32 block, block_time, warp_times[NF_WARPS];
  nf_event_set fences[NF_WARPS];
} block_past;

static node *nodes;
static u32 node_count, walks;
static nf_event_set walked, *frontier; // a heap, with the latest on top
static u32 frontier_count;
static block_past *pasts;
static u32 past_count, *past_of_block;

void nf_sets_reset(void) {
  nf_reserve(&nodes, MOST_NODES * sizeof *nodes, node_count * sizeof *nodes);
  nf_reserve(&frontier, MOST_NODES * sizeof *frontier, 0);
  nf_reserve(&pasts, MOST_NODES / 8 * sizeof *pasts, past_count * sizeof *pasts);
  nf_reserve(&past_of_block, MOST_BLOCKS * sizeof *past_of_block, 0);
  node_count = 1;
  walked = past_count = 0;
}

static nf_event_set add(node n) {
  if (node_count == MOST_NODES || n.past.fence.block >= MOST_BLOCKS)
    nf_too_large_for_races();
  nodes[node_count] = n;
  return node_count++;
}

static u32 time_of(nf_event_set set) { return nodes[set].past.fence.time; }
static u32 later(u32 a, u32 b) { return a > b ? a : b; }

nf_event_set nf_set_of(nf_past past, nf_event_set more) { return add((node){past, {more}}); }

nf_event_set nf_set_join(nf_event_set a, nf_event_set b) {
  if (!a || !b || a == b || nodes[a].parts[1] == b)
    return a ? a : b;
  return add((node){{{later(time_of(a), time_of(b))}}, {a, b}, .is_join = true});
}

static void push(nf_event_set set) {
  if (!set || nodes[set].walk == walks)
    return;
  nodes[set].walk = walks;
  u32 at = frontier_count++;
  for (; at && time_of(frontier[(at - 1) / 2]) < time_of(set); at = (at - 1) / 2)
    frontier[at] = frontier[(at - 1) / 2];
  frontier[at] = set;
}

static nf_event_set pop(void) {
  const nf_event_set top = frontier[0], last = frontier[--frontier_count];
  u32 at = 0;
  for (u32 child; (child = 2 * at + 1) < frontier_count; at = child) {
    child += child + 1 < frontier_count && time_of(frontier[child + 1]) > time_of(frontier[child]);
    if (time_of(frontier[child]) <= time_of(last))
      break;
    frontier[at] = frontier[child];
  }
  frontier[at] = last;
  return top;
}

static block_past *past_of(u32 block) {
  const u32 i = past_of_block[block];
  return i < past_count && pasts[i].block == block ? &pasts[i] : NULL;
}

static void take_in(nf_event_set set) {
  node *n = &nodes[set];
  const u32 block = n->past.fence.block, warp = n->past.fence.thread / NF_WARP;
  block_past *p = past_of(block);
  if (!p) {
    if (past_count == MOST_NODES / 8)
      nf_too_large_for_races();
    p = &pasts[past_of_block[block] = past_count++];
    *p = (block_past){block};
  }
  p->block_time = later(p->block_time, n->past.block_time);
  p->warp_times[warp] = later(p->warp_times[warp], n->past.warp_time);
  for (u32 w = 0; n->past.warp_times && w < NF_WARPS; w++)
    p->warp_times[w] = later(p->warp_times[w], n->past.warp_times[w]);
  n->next = p->fences[warp];
  p->fences[warp] = set;
}

static bool is_found(nf_event e) {
  const block_past *p = e.block < MOST_BLOCKS ? past_of(e.block) : NULL;
  if (!p)
    return false;
  bool is = e.time < p->block_time || e.time < p->warp_times[e.thread / NF_WARP];
  for (nf_event_set set = p->fences[e.thread / NF_WARP]; set && !is; set = nodes[set].next)
    is = nodes[set].past.fence.thread == e.thread && e.time < time_of(set);
  return is;
}

bool nf_set_has(nf_event_set set, nf_event e) {
  if (!set || time_of(set) <= e.time)
    return false;
  if (set != walked) {
    walks++;
    frontier_count = past_count = 0;
    push(walked = set);
  }
  bool is = is_found(e);
  while (!is && frontier_count && time_of(frontier[0]) > e.time) {
    const nf_event_set next = pop();
    push(nodes[next].parts[0]);
    push(nodes[next].parts[1]);
    if (!nodes[next].is_join) {
      take_in(next);
      is = nodes[next].past.fence.block == e.block && is_found(e);
    }
  }
  return is;
}
