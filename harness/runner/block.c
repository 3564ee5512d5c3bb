// The threads of one block. Each runs until it must wait for others, at a barrier or in its warp.
#include "internal.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

// CUDA gives a thread up to 512 KiB of local memory.
enum { STACK_BYTES = 640 << 10, GUARD_BYTES = 64 << 10 };

typedef struct {
  nf_fiber *fiber; // from its start to its end
  nf_runner_dim index;
  bool at_barrier;
  unsigned mask; // the warp operation that it waits in
  int source;    // a lane, or -1 for a ballot
  uint64_t given, received;
} thread;

typedef struct {
  unsigned alive, waiting;
  unsigned char order[NF_WARP]; // of its lanes
} warp;

static struct {
  void (*body)(void *);
  void *context;
  int count, alive, current;
  thread threads[NF_MAX_THREADS];
  warp warps[NF_MAX_THREADS / NF_WARP];
  int order[NF_MAX_THREADS];
  int at_barrier, barrier_votes, barrier_result;
  int queue[NF_MAX_THREADS]; // a ring of the threads that can run
  unsigned head, tail;
  bool warps_run_ahead, polled, running;
} block;

static nf_fiber *fibers[NF_MAX_THREADS]; // the idle ones first
static int fibers_made, fibers_idle;

bool nf_block_running(void) { return block.running; }
int nf_runner_lane(void) { return block.current % NF_WARP; }

static void push_back(int id) { block.queue[block.tail++ % NF_MAX_THREADS] = id; }
static void push_front(int id) { block.queue[--block.head % NF_MAX_THREADS] = id; }

static thread *self(void) {
  if (!block.running)
    nf_runner_unmodelled("a device function is called outside a kernel");
  return &block.threads[block.current];
}

static void serve_threads(void);

static nf_fiber *take_fiber(void) {
  if (fibers_idle)
    return fibers[--fibers_idle];
  char *stack = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  size_t stagger = (size_t)(fibers_made++ % 64) * 320; // or all their tops share cache sets
  nf_fiber *fiber = NULL;
  if (stack != MAP_FAILED && mprotect(stack, GUARD_BYTES, PROT_NONE) == 0)
    fiber = nf_fiber_new(serve_threads, stack + GUARD_BYTES, STACK_BYTES - stagger);
  if (!fiber)
    nf_runner_unmodelled("out of memory for the threads' stacks");
  return fiber;
}

// Goes straight to the next thread that can run, or back to the launch if none can.
static inline void run_next(void) {
  nf_fiber *next = NULL;
  if (block.head != block.tail) {
    block.current = block.queue[block.head++ % NF_MAX_THREADS];
    thread *t = &block.threads[block.current];
    if (!t->fiber)
      t->fiber = take_fiber();
    nf_runner_thread_idx = t->index;
    next = t->fiber;
  }
  nf_fiber_switch(next);
}

static void release_barrier_if_full(void) {
  if (!block.at_barrier || block.at_barrier < block.alive)
    return;
  block.barrier_result = block.barrier_votes;
  block.at_barrier = block.barrier_votes = 0;
  for (int k = 0; k < block.count; k++) {
    if (block.threads[block.order[k]].at_barrier) {
      block.threads[block.order[k]].at_barrier = false;
      push_back(block.order[k]);
    }
  }
}

int nf_runner_barrier(bool predicate) {
  self()->at_barrier = true;
  block.at_barrier++;
  block.barrier_votes += predicate;
  release_barrier_if_full();
  run_next();
  return block.barrier_result;
}

// Lanes that have exited are not waited for.
static void release_lanes_if_met(int first, unsigned mask) {
  warp *w = &block.warps[first / NF_WARP];
  thread *lanes = &block.threads[first];
  unsigned met = mask & w->alive, ballot = 0;
  if ((w->waiting & met) != met)
    return;
  for (unsigned rest = met; rest; rest &= rest - 1) {
    int lane = __builtin_ctz(rest);
    if (lanes[lane].mask != mask)
      return;
    ballot |= (unsigned)(lanes[lane].given & 1) << lane;
  }
  w->waiting &= ~met;
  for (int k = 0; k < NF_WARP; k++) {
    int lane = w->order[block.warps_run_ahead ? NF_WARP - 1 - k : k];
    if (!((met >> lane) & 1))
      continue;
    int source = lanes[lane].source;
    lanes[lane].received = source < 0             ? ballot
                           : (met >> source) & 1U ? lanes[source].given
                                                  : 0x0101010101010101U * nf_undefined_byte();
    (block.warps_run_ahead ? push_front : push_back)(first + lane);
  }
}

uint64_t nf_runner_shuffle(unsigned mask, uint64_t value, int source) {
  thread *t = self();
  int lane = nf_runner_lane();
  if (!((mask >> lane) & 1))
    nf_runner_fault("a lane takes part in a warp operation whose mask leaves it out");
  t->mask = mask;
  t->given = value;
  t->source = source;
  block.warps[block.current / NF_WARP].waiting |= 1U << lane;
  release_lanes_if_met(block.current - lane, mask);
  run_next();
  return t->received;
}

unsigned nf_runner_ballot(unsigned mask, bool predicate) {
  return (unsigned)nf_runner_shuffle(mask, predicate, -1);
}

void nf_runner_yield(bool polled) {
  self();
  if (polled && !block.polled) {
    block.polled = true;
    nf_schedule_polling();
  }
  if (polled || (nf_schedule_seed() && nf_schedule_random() % 2)) {
    push_back(block.current);
    run_next();
  }
}

static void retire(int id) {
  warp *w = &block.warps[id / NF_WARP];
  int first = id - id % NF_WARP;
  fibers[fibers_idle++] = block.threads[id].fiber;
  block.alive--;
  w->alive &= ~(1U << id % NF_WARP);
  for (unsigned rest = w->waiting; rest; rest &= (rest - 1) & w->waiting)
    release_lanes_if_met(first, block.threads[first + __builtin_ctz(rest)].mask);
  release_barrier_if_full();
}

// A fiber serves one thread after another: where none waits, a block needs only one.
static void serve_threads(void) {
  for (;;) {
    block.body(block.context);
    retire(block.current);
    run_next();
  }
}

static void line_up(void) {
  enum { ASCENDING, DESCENDING, SHUFFLED };
  const nf_runner_dim dim = nf_runner_block_dim;
  int kind = nf_schedule_seed() ? (int)(nf_schedule_random() % 3) : ASCENDING;
  block.warps_run_ahead = !nf_schedule_seed() || nf_schedule_random() % 2;
  block.count = block.alive = (int)(dim.x * dim.y * dim.z);
  block.polled = false;
  nf_runner_dim index = {0, 0, 0};
  for (int id = 0; id < block.count; id++) {
    block.threads[id] = (thread){.index = index};
    if (++index.x == dim.x)
      index = index.y + 1 == dim.y ? (nf_runner_dim){0, 0, index.z + 1}
                                   : (nf_runner_dim){0, index.y + 1, index.z};
    int other = kind == SHUFFLED ? (int)(nf_schedule_random() % (unsigned)(id + 1)) : id;
    block.order[id] = block.order[other];
    block.order[other] = kind == DESCENDING ? block.count - 1 - id : id;
  }
  for (int w = 0; w * NF_WARP < block.count; w++) {
    block.warps[w] = (warp){0};
    memset(block.warps[w].order, NF_WARP - 1, NF_WARP); // a lane that a partial warp lacks
  }
  unsigned char filled[NF_MAX_THREADS / NF_WARP] = {0};
  for (int k = 0; k < block.count; k++) {
    int id = block.order[k], w = id / NF_WARP;
    block.warps[w].order[filled[w]++] = (unsigned char)(id % NF_WARP);
    block.warps[w].alive |= 1U << id % NF_WARP;
    push_back(id);
  }
}

void nf_block_run(void (*body)(void *), void *context) {
  block.body = body;
  block.context = context;
  line_up();
  block.running = true;
  run_next();
  block.running = false;
  if (block.alive) {
    char reason[200];
    snprintf(reason, sizeof reason,
             "deadlock: %d threads wait at a barrier, and %d in warp operations whose masks name "
             "lanes that never come",
             block.at_barrier, block.alive - block.at_barrier);
    nf_runner_fault(reason);
  }
}
