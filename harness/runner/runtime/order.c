// Barriers and warps need only the time at which they last synchronized. Fences need sets of
// events.
#include "order.h"

#include "streams.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MESSAGES = 1 << 24, MOST_OPENINGS = 1 << 23 };

// A thread's sets. It is ordered after ACQUIRED. It has read messages that hold SEEN, and a fence
// of that scope acquires them. Its next writes send RELEASED to readers in that scope.
enum { ACQUIRED, SEEN_IN_BLOCK, SEEN_ON_DEVICE, RELEASED_IN_BLOCK, RELEASED_ON_DEVICE, SETS };

typedef struct {
  u32 block;
  nf_event_set in_block, on_device; // the first includes the second
} message;

typedef struct {
  u32 all_synced;               // when all 32 lanes last synchronized
  u32 synced[NF_WARP][NF_WARP]; // when lane i last synchronized with lane j, in a partial mask
  bool has_parts;
  const u32 *warp_times; // what it comes after in each warp, through barriers for some; or NULL
} warp;

// A barrier for some of the warps, while it fills.
typedef struct {
  u32 warp_times[NF_WARPS], waiting;
  nf_event_set sets[SETS];
} gathering;

typedef struct {
  u32 number, barrier;
  bool has_events, has_gatherings;
  gathering gatherings[NF_BARRIERS];
  nf_event_set sets[SETS][NF_MAX_THREADS];
  warp warps[NF_WARPS];
} block;

static block **slots, *running;
static int slot_count;
static u32 now, blocks, work_start;
static nf_event_set waited; // its one event, in block 0, stands for the kernel before this one
static message *messages;
static u32 message_count, opening_count, (*openings)[NF_WARPS];

void nf_order_reset(void) {
  nf_sets_reset();
  nf_reserve(&messages, MOST_MESSAGES * sizeof *messages, message_count * sizeof *messages);
  nf_reserve(&openings, MOST_OPENINGS * sizeof *openings, opening_count * sizeof *openings);
  now = message_count = 1;
  blocks = opening_count = 0;
}

static u32 tick(void) {
  if (now == UINT32_MAX)
    nf_too_large_for_races();
  return ++now;
}

u32 nf_order_begin_work(void) {
  waited = 0;
  return work_start = tick();
}

static u32 thread_count(void) {
  const nf_runner_dim size = nf_runner_block_dim;
  return (size.x * size.y * size.z + NF_WARP - 1) / NF_WARP * NF_WARP;
}

void nf_order_enter(int slot, bool is_new) {
  if (slot == slot_count) {
    slots = nf_require(realloc(slots, (size_t)++slot_count * sizeof(block *)));
    slots[slot] = NULL;
    nf_reserve(&slots[slot], sizeof(block), 0);
  }
  running = slots[slot];
  if (!is_new)
    return;
  for (warp *w = running->warps; w < running->warps + thread_count() / NF_WARP; w++) {
    if (w->has_parts)
      memset(w, 0, sizeof *w);
    w->all_synced = 0;
    w->warp_times = NULL;
  }
  if (running->has_events)
    memset(running->sets, 0, sizeof running->sets);
  if (running->has_gatherings)
    memset(running->gatherings, 0, sizeof running->gatherings);
  running->number = ++blocks;
  running->barrier = 0;
  running->has_events = running->has_gatherings = false;
}

nf_event nf_order_now(u32 thread) { return (nf_event){now, running->number, thread}; }

// The union of some threads' sets. `lanes` repeats for each 32 threads.
static nf_event_set union_of(const nf_event_set *sets, u32 count, u32 lanes) {
  nf_event_set all = 0, last = 0;
  for (u32 i = 0; i < count; i++) {
    if (lanes >> i % NF_WARP & 1 && sets[i] && sets[i] != last) {
      all = nf_set_join(all, sets[i]);
      last = sets[i];
    }
  }
  return all;
}

static void assign(nf_event_set *sets, u32 count, u32 lanes, nf_event_set set) {
  for (u32 i = 0; set && i < count; i++)
    sets[i] = lanes >> i % NF_WARP & 1 ? set : sets[i];
}

// As on a GPU, one thread's fence serves for another's flag if a barrier lies between the two.
static void share(u32 first, u32 count, u32 lanes) {
  for (int k = 0; k < SETS && running->has_events; k++)
    assign(running->sets[k] + first, count, lanes,
           union_of(running->sets[k] + first, count, lanes));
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

void nf_order_sync_warp(unsigned warp_number, unsigned lanes) {
  tick();
  if (lanes == ~0U)
    running->warps[warp_number].all_synced = now;
  else
    sync_some_lanes(&running->warps[warp_number], lanes);
  share(warp_number * NF_WARP, NF_WARP, lanes);
}

void nf_order_arrive(unsigned barrier, unsigned warp_number, bool waits) {
  gathering *g = &running->gatherings[barrier];
  const u32 *known = running->warps[warp_number].warp_times;
  running->has_gatherings = true;
  for (u32 w = 0; known && w < NF_WARPS; w++)
    g->warp_times[w] = known[w] > g->warp_times[w] ? known[w] : g->warp_times[w];
  g->warp_times[warp_number] = tick();
  g->waiting |= (u32)waits << warp_number;
  for (int k = 0; k < SETS && running->has_events; k++)
    g->sets[k] =
        nf_set_join(g->sets[k], union_of(&running->sets[k][warp_number * NF_WARP], NF_WARP, ~0U));
}

static void release_waiting_warps(const gathering *g) {
  if (opening_count == MOST_OPENINGS)
    nf_too_large_for_races();
  const u32 *times = memcpy(openings[opening_count++], g->warp_times, sizeof g->warp_times);
  for (u32 rest = g->waiting; rest; rest &= rest - 1) {
    const u32 w = (u32)__builtin_ctz(rest);
    running->warps[w].warp_times = times;
    for (int k = 0; k < SETS; k++)
      assign(&running->sets[k][w * NF_WARP], NF_WARP, ~0U, g->sets[k]);
  }
}

void nf_order_open(unsigned barrier, bool is_for_all) {
  if (is_for_all) {
    running->barrier = tick();
    share(0, thread_count(), ~0U);
  } else {
    release_waiting_warps(&running->gatherings[barrier]);
  }
  if (running->has_gatherings)
    running->gatherings[barrier] = (gathering){0};
}

static void add_to(int which, u32 thread, nf_event_set more) {
  running->sets[which][thread] = nf_set_join(running->sets[which][thread], more);
  running->has_events |= more != 0;
}

// All that the thread comes after.
static nf_event_set past_of(u32 thread) {
  const warp *w = &running->warps[thread / NF_WARP];
  const u32 part = w->synced[thread % NF_WARP][thread % NF_WARP];
  tick();
  return nf_set_of((nf_past){nf_order_now(thread), part > w->all_synced ? part : w->all_synced,
                             running->barrier, w->warp_times},
                   running->sets[ACQUIRED][thread]);
}

void nf_order_fence(u32 thread, u32 how) {
  for (int k = SEEN_IN_BLOCK; how & NF_ACQUIRES && k <= SEEN_IN_BLOCK + !(how & NF_IN_BLOCK); k++) {
    add_to(ACQUIRED, thread, running->sets[k][thread]);
    running->sets[k][thread] = 0;
  }
  const nf_event_set past = how & NF_RELEASES ? past_of(thread) : 0;
  for (int k = RELEASED_IN_BLOCK; past && k <= RELEASED_IN_BLOCK + !(how & NF_IN_BLOCK); k++)
    running->sets[k][thread] = past;
  running->has_events |= past != 0;
}

void nf_order_wait_for_kernel(u32 thread) {
  if (!waited) {
    tick();
    waited = nf_set_of((nf_past){{now}, .block_time = now}, 0);
  }
  add_to(ACQUIRED, thread, waited);
}

bool nf_order_has_waited(u32 thread) {
  return nf_set_has(running->sets[ACQUIRED][thread], (nf_event){work_start});
}

nf_message nf_order_send(u32 thread, u32 how, nf_message earlier) {
  if (!running->has_events && !(how & NF_RELEASES))
    return earlier;
  const nf_event_set past = how & NF_RELEASES ? past_of(thread) : 0;
  const message *e = &messages[earlier], *last = &messages[message_count - 1];
  const message m = {running->number,
                     nf_set_join(e->block == running->number ? e->in_block : e->on_device,
                                 past ? past : running->sets[RELEASED_IN_BLOCK][thread]),
                     nf_set_join(e->on_device, how & NF_IN_BLOCK ? 0
                                               : past            ? past
                                                      : running->sets[RELEASED_ON_DEVICE][thread])};
  if (!m.in_block || memcmp(&m, last, sizeof m) == 0)
    return m.in_block ? message_count - 1 : 0;
  if (message_count == MOST_MESSAGES)
    nf_too_large_for_races();
  messages[message_count] = m;
  return message_count++;
}

void nf_order_receive(u32 thread, u32 how, nf_message number) {
  const message *m = &messages[number];
  if (m->block == running->number)
    add_to(how & NF_ACQUIRES ? ACQUIRED : SEEN_IN_BLOCK, thread, m->in_block);
  else if (number && !(how & NF_IN_BLOCK))
    add_to(how & NF_ACQUIRES ? ACQUIRED : SEEN_ON_DEVICE, thread, m->on_device);
}

bool nf_order_is_before_block(nf_event e) {
  return e.block == running->number
             ? e.time < running->barrier
             : e.time < work_start && nf_streams_is_complete(e.time, NF_AT_START);
}

bool nf_order_is_recent(nf_event e) {
  return e.block == running->number && e.time >= running->barrier;
}

static u32 unordered_in_block(nf_event e, u32 lanes, u32 thread) {
  const warp *w = &running->warps[thread / NF_WARP];
  if (e.time < running->barrier || (w->warp_times && e.time < w->warp_times[e.thread / NF_WARP]))
    return 0;
  if (e.thread / NF_WARP != thread / NF_WARP)
    return lanes;
  lanes &= e.time < w->all_synced ? 0 : ~(1U << thread % NF_WARP);
  for (u32 rest = w->has_parts ? lanes : 0; rest; rest &= rest - 1)
    lanes &= e.time < w->synced[thread % NF_WARP][__builtin_ctz(rest)] ? ~(rest & -rest) : ~0U;
  return lanes;
}

u32 nf_order_unordered(nf_event e, u32 lanes, u32 thread, bool is_lenient) {
  if (e.block == running->number)
    lanes = unordered_in_block(e, lanes, thread);
  else if (e.time < work_start &&
           (nf_streams_is_complete(e.time, NF_AT_START) ||
            (nf_streams_is_complete(e.time, NF_AFTER_WAIT) && nf_order_has_waited(thread))))
    return 0;
  for (int k = 0; running->has_events && e.block && k <= (is_lenient ? SEEN_ON_DEVICE : 0); k++) {
    for (u32 rest = running->sets[k][thread] ? lanes : 0; rest; rest &= rest - 1) {
      e.thread = e.thread / NF_WARP * NF_WARP + (u32)__builtin_ctz(rest);
      lanes &= nf_set_has(running->sets[k][thread], e) ? ~(rest & -rest) : ~0U;
    }
  }
  return lanes;
}
