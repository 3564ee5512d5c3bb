// The threads of one block. Each runs until it must wait for others, at a barrier or in its warp.
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// CUDA gives a thread up to 512 KiB of local memory.
enum { STACK_BYTES = 640 << 10, GUARD_BYTES = 64 << 10 };
// A stack with a guard takes two of Linux's 65,530 mappings, so only the first ones have one.
enum { GUARDED_STACKS = 16384 };
enum { POLLS_IN_A_TURN = 64, POLLS_IN_LOCKSTEP = 1024 };

typedef struct {
  nf_fiber *fiber; // set when the thread first runs
  nf_runner_dim index;
  unsigned awaited; // a barrier, a lane mask or a place in the code; its warp's sets say which
  nf_exchange *exchange;
} thread;

typedef struct {
  unsigned alive, at_barrier, at_warp_op, converging; // sets of lanes
  int polls;                                          // since no lane last waited to reconverge
  unsigned char order[NF_WARP];
  void *data[NF_WARP];
} warp;

typedef struct {
  int expected, arrived, votes; // so far
  int result;                   // when it last opened
  unsigned openings;
  const void *site; // of the first aligned arrival
} barrier;

struct nf_block {
  void (*body)(void *);
  void *context;
  int count, alive, polls;
  unsigned head, tail;
  bool warps_run_ahead, has_yielded;
  barrier barriers[NF_BARRIERS];
  short order[NF_MAX_THREADS];
  short queue[NF_MAX_THREADS]; // a ring of the threads that can run
  warp warps[NF_WARPS];
  thread threads[NF_MAX_THREADS];
};

const nf_sync_hooks *nf_block_hooks;

static nf_block *block; // the one that runs
static unsigned current;

static nf_fiber **idle_fibers;
static int fibers_made, fibers_idle;

bool nf_runner_is_in_kernel(void) { return block != NULL; }

static void push_back(unsigned id) { block->queue[block->tail++ % NF_MAX_THREADS] = (short)id; }
static void push_front(unsigned id) { block->queue[--block->head % NF_MAX_THREADS] = (short)id; }

static thread *self(void) { return &block->threads[current]; }
static warp *own_warp(void) { return &block->warps[current / NF_WARP]; }
static unsigned own_bit(void) { return 1U << current % NF_WARP; }
static unsigned first_lane(void) { return current - current % NF_WARP; }

static void serve_threads(void);

static nf_fiber *take_fiber(void) {
  if (fibers_idle)
    return idle_fibers[--fibers_idle];
  char *stack = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  size_t stagger = (size_t)(fibers_made++ % 64) * 320; // or all their tops share cache sets
  nf_fiber *fiber = NULL;
  if (!(fibers_made & (fibers_made - 1))) {
    free(idle_fibers);
    idle_fibers = malloc(2 * (size_t)fibers_made * sizeof(nf_fiber *));
  }
  if (fibers_made > GUARDED_STACKS) // or stacks that lie side by side would fill large pages
    madvise(stack, GUARD_BYTES + STACK_BYTES, MADV_NOHUGEPAGE);
  if (idle_fibers && stack != MAP_FAILED &&
      (fibers_made > GUARDED_STACKS || mprotect(stack, GUARD_BYTES, PROT_NONE) == 0))
    fiber = nf_fiber_new(serve_threads, stack + GUARD_BYTES, STACK_BYTES - stagger);
  if (!fiber)
    nf_runner_unmodelled("out of memory for the threads' stacks");
  return fiber;
}

// Goes straight to the next thread that can run, or back to the launch if none can.
static inline void run_next(void) {
  nf_fiber *next = NULL;
  if (block->head != block->tail) {
    current = (unsigned)block->queue[block->head++ % NF_MAX_THREADS];
    thread *t = &block->threads[current];
    if (!t->fiber)
      t->fiber = take_fiber();
    nf_runner_thread_idx = t->index;
    next = t->fiber;
  }
  nf_fiber_switch(next);
}

static void release_lanes(unsigned lanes) {
  const warp *w = own_warp();
  if (nf_block_hooks)
    nf_block_hooks->sync_warp(current / NF_WARP, lanes);
  for (int k = 0; k < NF_WARP; k++) {
    const unsigned lane = w->order[block->warps_run_ahead ? NF_WARP - 1 - k : k];
    if ((lanes >> lane) & 1)
      (block->warps_run_ahead ? push_front : push_back)(first_lane() + lane);
  }
}

static void release_earliest_lanes(void) {
  thread *lanes = &block->threads[first_lane()];
  unsigned earliest = ~0U, group = 0;
  for (unsigned rest = own_warp()->converging; rest; rest &= rest - 1) {
    const unsigned place = lanes[__builtin_ctz(rest)].awaited;
    group = place < earliest ? rest & -rest : place == earliest ? group | (rest & -rest) : group;
    earliest = place < earliest ? place : earliest;
  }
  for (unsigned rest = group; rest; rest &= rest - 1)
    lanes[__builtin_ctz(rest)].awaited = group;
  own_warp()->converging &= ~group;
  own_warp()->polls = own_warp()->converging ? own_warp()->polls : 0;
  release_lanes(group);
}

// The running thread has begun to wait, or has ended.
static inline void switch_thread(void) {
  const warp *w = own_warp();
  if (w->converging && !(w->alive & ~(w->at_barrier | w->at_warp_op | w->converging)))
    release_earliest_lanes();
  run_next();
}

unsigned nf_block_converge(unsigned place) {
  thread *t = self();
  t->awaited = place;
  own_warp()->converging |= own_bit();
  switch_thread();
  return t->awaited;
}

static void open_barrier_if_full(unsigned id) {
  barrier *b = &block->barriers[id];
  if (!b->arrived || b->arrived < (b->expected ? b->expected : block->alive))
    return;
  if (nf_block_hooks)
    nf_block_hooks->open(id, !b->expected);
  *b = (barrier){.result = b->votes, .openings = b->openings + 1};
  for (int k = 0; k < block->count; k++) {
    const unsigned other = (unsigned)block->order[k], bit = 1U << other % NF_WARP;
    if (block->warps[other / NF_WARP].at_barrier & bit && block->threads[other].awaited == id) {
      block->warps[other / NF_WARP].at_barrier &= ~bit;
      push_back(other);
    }
  }
}

static void arrive(unsigned id, int expected, int threads, int votes) {
  block->barriers[id].expected = expected;
  block->barriers[id].arrived += threads;
  block->barriers[id].votes += votes;
  open_barrier_if_full(id);
}

typedef struct {
  unsigned id, openings;
  int expected;
  bool predicate, waits;
  const void *site;
} arrival;

static void check_sites(const void *first, const void *site) {
  if (first && site && first != site && nf_block_hooks)
    nf_block_hooks->diverge(first, site);
}

static void arrive_as_warp(void *const data[NF_WARP], unsigned lanes) {
  const arrival *first = data[__builtin_ctz(lanes)];
  int votes = 0;
  for (unsigned rest = lanes; rest; rest &= rest - 1) {
    arrival *each = data[__builtin_ctz(rest)];
    each->openings = block->barriers[first->id].openings;
    votes += each->predicate;
    check_sites(first->site, each->site);
  }
  if (nf_block_hooks)
    nf_block_hooks->arrive(first->id, current / NF_WARP, first->waits);
  arrive(first->id, first->expected, NF_WARP, votes);
}

int nf_block_barrier(unsigned id, int count, bool waits, bool predicate, const void *site) {
  thread *t = self();
  barrier *b = &block->barriers[id];
  arrival own = {id, b->openings, count, predicate, waits, site};
  if (count)
    nf_block_sync_warp(~0U, arrive_as_warp, &own);
  else
    check_sites(b->site = b->site ? b->site : site, site);
  if (waits && b->openings == own.openings) {
    t->awaited = id;
    own_warp()->at_barrier |= own_bit();
    if (!count)
      arrive(id, 0, 1, predicate);
    switch_thread();
  }
  return b->result;
}

// Lanes that have exited are not waited for.
static void release_lanes_if_arrived(const thread *one) {
  warp *w = own_warp();
  const thread *lanes = &block->threads[first_lane()];
  const unsigned arrived = one->awaited & w->alive;
  if ((w->at_warp_op & arrived) != arrived)
    return;
  for (unsigned rest = arrived; rest; rest &= rest - 1)
    if (lanes[__builtin_ctz(rest)].awaited != one->awaited ||
        lanes[__builtin_ctz(rest)].exchange != one->exchange)
      return;
  w->at_warp_op &= ~arrived;
  one->exchange(w->data, arrived);
  release_lanes(arrived);
}

void nf_block_sync_warp(unsigned mask, nf_exchange *exchange, void *data) {
  thread *t = self();
  if (!(mask & own_bit()))
    nf_runner_fault("a lane takes part in a warp operation whose mask leaves it out");
  t->awaited = mask;
  t->exchange = exchange;
  own_warp()->data[current % NF_WARP] = data;
  own_warp()->at_warp_op |= own_bit();
  release_lanes_if_arrived(t);
  switch_thread();
}

typedef struct {
  uint64_t given, received;
  int source; // a lane, or -1 for a ballot
} lane_value;

static void exchange_values(void *const data[NF_WARP], unsigned lanes) {
  unsigned ballot = 0;
  for (unsigned rest = lanes; rest; rest &= rest - 1)
    ballot |= ((const lane_value *)data[__builtin_ctz(rest)])->given & 1 ? rest & -rest : 0;
  for (unsigned rest = lanes; rest; rest &= rest - 1) {
    lane_value *o = data[__builtin_ctz(rest)];
    o->received = o->source < 0               ? ballot
                  : (lanes >> o->source) & 1U ? ((const lane_value *)data[o->source])->given
                                              : 0x0101010101010101U * nf_undefined_byte();
  }
}

uint64_t nf_runner_shuffle(unsigned mask, uint64_t value, int source) {
  lane_value o = {value, 0, source};
  nf_block_sync_warp(mask, exchange_values, &o);
  return o.received;
}

unsigned nf_runner_ballot(unsigned mask, bool predicate) {
  return (unsigned)nf_runner_shuffle(mask, predicate, -1);
}

void nf_runner_yield(void) {
  if (nf_schedule_seed() && nf_schedule_random() % 2) {
    push_back(current);
    run_next();
  }
}

void nf_block_poll(bool on_other_blocks) {
  if (own_warp()->converging && ++own_warp()->polls > POLLS_IN_LOCKSTEP)
    while (own_warp()->converging) // the polling lane may be waiting for these lanes
      release_earliest_lanes();
  push_back(current);
  block->has_yielded = on_other_blocks && ++block->polls >= POLLS_IN_A_TURN;
  if (block->has_yielded)
    nf_fiber_switch(NULL);
  else
    run_next();
}

static void retire(void) {
  warp *w = own_warp();
  idle_fibers[fibers_idle++] = block->threads[current].fiber;
  block->alive--;
  w->alive &= ~own_bit();
  for (unsigned rest = w->at_warp_op; rest; rest &= (rest - 1) & w->at_warp_op)
    release_lanes_if_arrived(&block->threads[first_lane() + (unsigned)__builtin_ctz(rest)]);
  // While some thread can still run, no barrier can have all of the live threads.
  for (unsigned id = 0; id < NF_BARRIERS && block->head == block->tail && block->alive; id++)
    open_barrier_if_full(id);
}

// A fiber runs one thread after another, so a block whose threads never wait needs only one.
static void serve_threads(void) {
  for (;;) {
    block->body(block->context);
    retire();
    switch_thread();
  }
}

nf_block *nf_block_start(nf_block *used, const nf_launch *launch) {
  enum { ASCENDING, DESCENDING, SHUFFLED };
  nf_block *b = used ? used : nf_require(calloc(1, sizeof *b));
  const nf_runner_dim dim = launch->block;
  int kind = nf_schedule_seed() ? (int)(nf_schedule_random() % 3) : ASCENDING;
  b->warps_run_ahead = !nf_schedule_seed() || nf_schedule_random() % 2;
  b->body = launch->thread;
  b->context = launch->context;
  b->count = b->alive = (int)(dim.x * dim.y * dim.z);
  memset(b->barriers, 0, sizeof b->barriers);
  nf_runner_dim index = {0, 0, 0};
  for (int id = 0; id < b->count; id++) {
    b->threads[id] = (thread){.index = index};
    if (++index.x == dim.x)
      index = index.y + 1 == dim.y ? (nf_runner_dim){0, 0, index.z + 1}
                                   : (nf_runner_dim){0, index.y + 1, index.z};
    int other = kind == SHUFFLED ? (int)(nf_schedule_random() % (unsigned)(id + 1)) : id;
    b->order[id] = b->order[other];
    b->order[other] = (short)(kind == DESCENDING ? b->count - 1 - id : id);
  }
  for (int w = 0; w * NF_WARP < b->count; w++)
    memset(b->warps[w].order, NF_WARP - 1, NF_WARP); // a lane that a partial warp lacks
  unsigned char filled[NF_WARPS] = {0};
  for (int k = 0; k < b->count; k++) {
    int id = b->queue[k] = b->order[k], w = id / NF_WARP;
    b->warps[w].order[filled[w]++] = (unsigned char)(id % NF_WARP);
    b->warps[w].alive |= 1U << id % NF_WARP;
  }
  b->head = 0;
  b->tail = (unsigned)b->count;
  return b;
}

bool nf_block_run(nf_block *b) {
  block = b;
  b->polls = 0;
  b->has_yielded = false;
  run_next();
  block = NULL;
  if (b->alive && !b->has_yielded) {
    int at_barrier = 0;
    for (int w = 0; w < NF_WARPS; w++)
      at_barrier += __builtin_popcount(b->warps[w].at_barrier);
    char reason[200];
    snprintf(reason, sizeof reason,
             "deadlock: %d threads wait at a barrier, and %d in warp operations whose masks name "
             "lanes that never come",
             at_barrier, b->alive - at_barrier);
    nf_runner_fault(reason);
  }
  return !b->alive;
}
