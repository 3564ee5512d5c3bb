// Launches: checks the configuration, and runs the blocks in the seed's order.
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>

nf_runner_dim nf_runner_thread_idx, nf_runner_block_idx, nf_runner_block_dim, nf_runner_grid_dim;

static nf_runner_hooks hooks;
static uint32_t seed;
static uint64_t random_state, blocks_left;
static bool reads_volatile, doubt_voids_failures;
static const char *doubt;

void nf_runner_set_hooks(nf_runner_hooks new_hooks) { hooks = new_hooks; }
void nf_runner_note_volatile(void) { reads_volatile = true; }
void nf_runner_note_doubt(const char *text, bool voids_failures) {
  doubt = voids_failures || !doubt ? text : doubt;
  doubt_voids_failures |= voids_failures;
}
const char *nf_runner_doubt(bool *voids_failures) {
  *voids_failures = doubt_voids_failures;
  return doubt;
}
void nf_runner_seed(uint32_t new_seed) { random_state = seed = new_seed; }
uint32_t nf_schedule_seed(void) { return seed; }

uint64_t nf_schedule_random(void) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;
  return random_state >> 33;
}

void nf_schedule_polling(void) {
  if (hooks.progress && blocks_left > 0)
    hooks.progress(true);
}

__attribute__((noreturn)) static void stop(bool unmodelled, const char *reason) {
  if (hooks.stop)
    hooks.stop(unmodelled, reason);
  fprintf(stderr, "%s: %s\n", unmodelled ? "the CPU runner cannot model this" : "kernel fault",
          reason);
  fflush(NULL);
  _Exit(unmodelled ? 3 : 1);
}

void nf_runner_fault(const char *reason) { stop(false, reason); }
void nf_runner_unmodelled(const char *reason) { stop(true, reason); }

static uint64_t volume(nf_runner_dim d) { return (uint64_t)d.x * d.y * d.z; }
static uint64_t gcd(uint64_t a, uint64_t b) { return b ? gcd(b, a % b) : a; }

bool nf_runner_launch(nf_runner_dim grid, nf_runner_dim block, size_t shared_bytes,
                      void (*thread)(void *), void *context) {
  if (nf_block_running())
    nf_runner_unmodelled("a kernel launches a kernel");
  if (grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535 || block.x > NF_MAX_THREADS ||
      block.y > NF_MAX_THREADS || block.z > 64 || volume(block) > NF_MAX_THREADS ||
      !volume(block) || !volume(grid) || !nf_shared_fits(shared_bytes))
    return false;
  if (hooks.launch)
    hooks.launch((uintptr_t)thread, grid, block, shared_bytes);
  nf_runner_grid_dim = grid;
  nf_runner_block_dim = block;

  // A step that shares no factor with the count visits every block once.
  uint64_t count = volume(grid), at = 0, step = 1;
  if (seed) {
    bool backward = nf_schedule_random() % 2;
    at = backward ? count - 1 : nf_schedule_random() % count;
    for (step = backward ? count - 1 : nf_schedule_random() % count; gcd(count, step) != 1;)
      step++;
  }
  for (blocks_left = count; blocks_left-- > 0; at = (at + step) % count) {
    nf_runner_block_idx = (nf_runner_dim){(unsigned)(at % grid.x), (unsigned)(at / grid.x % grid.y),
                                          (unsigned)(at / grid.x / grid.y)};
    if (hooks.progress)
      hooks.progress(reads_volatile && blocks_left > 0);
    nf_shared_reset(shared_bytes);
    nf_block_run(thread, context);
    nf_shared_check(shared_bytes);
  }
  if (hooks.progress)
    hooks.progress(false);
  return true;
}
