// Launches: checks the configuration, and runs the blocks in the seed's order.
#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <xmmintrin.h>

// What is resident at most: on a device of unknown size, and on each multiprocessor of a known one.
enum { LEAST_BLOCKS = 1024, LEAST_THREADS = 24576, BLOCKS_ON_EACH = 32, THREADS_ON_EACH = 2048 };

static uint64_t blocks_left;

static uint64_t volume(nf_runner_dim d) { return (uint64_t)d.x * d.y * d.z; }
static uint64_t gcd(uint64_t a, uint64_t b) { return b ? gcd(b, a % b) : a; }

bool nf_grid_is_legal(nf_runner_dim grid, nf_runner_dim block) {
  return grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535 && block.x <= NF_MAX_THREADS &&
         block.y <= NF_MAX_THREADS && block.z <= 64 && volume(block) <= NF_MAX_THREADS &&
         volume(block) && volume(grid);
}

// The order in which blocks start.
typedef struct {
  uint64_t count, first, at, step;
  unsigned char *started; // a bit each, once the order has turned ascending
} order;

// A step that shares no factor with the count visits every block once.
static order draw_order(uint64_t count) {
  order o = {count, .step = 1};
  if (nf_schedule_seed()) {
    const bool backward = nf_schedule_random() % 2;
    o.first = o.at = backward ? count - 1 : nf_schedule_random() % count;
    for (o.step = backward ? count - 1 : nf_schedule_random() % count; gcd(count, o.step) != 1;)
      o.step++;
  }
  return o;
}

// Blocks that wait for others count on earlier ones starting first, as they do on a GPU.
static void turn_ascending(order *o) {
  o->started = nf_require(calloc(o->count / 8 + 1, 1));
  for (uint64_t i = blocks_left, at = o->first; i < o->count; i++, at = (at + o->step) % o->count)
    o->started[at / 8] |= 1U << at % 8;
  o->at = 0;
  o->step = 1;
}

static nf_runner_dim next_block(order *o, nf_runner_dim grid) {
  while (o->started && (o->started[o->at / 8] >> o->at % 8) & 1)
    o->at++;
  const uint64_t at = o->at;
  o->at = (at + o->step) % o->count;
  blocks_left--;
  return (nf_runner_dim){(unsigned)(at % grid.x), (unsigned)(at / grid.x % grid.y),
                         (unsigned)(at / grid.x / grid.y)};
}

static struct {
  nf_block *block;
  nf_runner_dim index;
  bool is_taken;
} * slots;
static int slot_count;

static int fitting(int blocks, int threads, int each) {
  return threads / each < blocks ? threads / each : blocks;
}

// How many blocks may be resident at once.
static int make_room(const nf_launch *launch) {
  const int each = (int)volume(launch->block), least = fitting(LEAST_BLOCKS, LEAST_THREADS, each),
            on_device = nf_known_multiprocessors() * fitting(BLOCKS_ON_EACH, THREADS_ON_EACH, each);
  const int room = launch->is_cooperative ? (int)volume(launch->grid)
                   : on_device > least    ? on_device
                                          : least;
  if (room > slot_count) {
    slots = nf_require(realloc(slots, (size_t)room * sizeof *slots));
    memset(slots + slot_count, 0, (size_t)(room - slot_count) * sizeof *slots);
    slot_count = room;
  }
  return room;
}

static void note_progress(bool may_wait) {
  if (nf_hooks.progress)
    nf_hooks.progress(may_wait && blocks_left > 0);
}

// True if the block ended.
static bool give_turn(const nf_launch *launch, int slot, bool is_new) {
  nf_runner_block_idx = slots[slot].index;
  launch->enter(slot, is_new);
  if (is_new && launch->run_block && launch->run_block())
    return true;
  if (is_new)
    slots[slot].block = nf_block_start(slots[slot].block, launch);
  slots[slot].is_taken = !nf_block_run(slots[slot].block);
  return !slots[slot].is_taken;
}

void nf_grid_run(const nf_launch *launch) {
  if (nf_runner_is_in_kernel())
    nf_runner_unmodelled("a kernel launches a kernel");
  if (nf_hooks.launch)
    nf_hooks.launch(launch->name, launch->grid, launch->block, launch->shared_bytes);
  const unsigned host_modes = _mm_getcsr(); // host code may flush subnormals, or round otherwise
  _mm_setcsr(_MM_MASK_MASK);
  nf_runner_grid_dim = launch->grid;
  nf_runner_block_dim = launch->block;
  order o = draw_order(volume(launch->grid));
  const int room = make_room(launch);
  int waiting = 0;
  for (blocks_left = o.count; blocks_left || waiting;) {
    if (blocks_left && waiting < room) {
      int slot = 0;
      while (slots[slot].is_taken)
        slot++;
      slots[slot].index = next_block(&o, launch->grid);
      note_progress(waiting + 1 == room);
      if (!give_turn(launch, slot, true)) {
        waiting++;
        if (!o.started)
          turn_ascending(&o);
        continue;
      }
    }
    for (int slot = 0, left = waiting; left > 0; slot++) {
      left -= slots[slot].is_taken;
      if (slots[slot].is_taken && give_turn(launch, slot, false)) {
        waiting--;
        note_progress(false);
      }
    }
  }
  _mm_setcsr(host_modes);
  free(o.started);
  note_progress(false);
}
