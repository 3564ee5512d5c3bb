// What every part of the runner shares: the running thread, the seeded choices, and the hooks.
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>

nf_runner_dim nf_runner_thread_idx, nf_runner_block_idx, nf_runner_block_dim, nf_runner_grid_dim;

nf_runner_hooks nf_hooks;
static uint32_t seed;
static uint64_t random_state;

void nf_runner_set_hooks(nf_runner_hooks new_hooks) { nf_hooks = new_hooks; }
void nf_runner_seed(uint32_t new_seed) { random_state = seed = new_seed; }
uint32_t nf_schedule_seed(void) { return seed; }

uint64_t nf_schedule_random(void) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;
  return random_state >> 33;
}

unsigned char nf_undefined_byte(void) {
  static const unsigned char bytes[] = {0x7b, 0xfb, 0xff, 0x00}; // huge, -huge, NaN, zero
  return bytes[seed % sizeof bytes];
}

__attribute__((noreturn)) static void stop(bool unmodelled, const char *reason) {
  if (nf_hooks.stop)
    nf_hooks.stop(unmodelled, reason);
  fprintf(stderr, "%s: %s\n", unmodelled ? "the CPU runner cannot model this" : "kernel fault",
          reason);
  fflush(NULL);
  _Exit(unmodelled ? 3 : 1);
}

void nf_runner_fault(const char *reason) { stop(false, reason); }
void nf_runner_unmodelled(const char *reason) { stop(true, reason); }
