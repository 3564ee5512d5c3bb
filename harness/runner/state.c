// What every part of the runner shares: the running thread, the seeded choices, and the hooks.
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

nf_runner_dim nf_runner_thread_idx, nf_runner_block_idx, nf_runner_block_dim, nf_runner_grid_dim;

nf_runner_hooks nf_hooks;
static uint32_t seed;
static uint64_t random_state;
static int multiprocessors = 4, answered, fixed;

void nf_runner_set_hooks(nf_runner_hooks new_hooks) { nf_hooks = new_hooks; }

void nf_runner_seed(uint32_t schedule) {
  random_state = seed = nf_on_device(schedule, 0);
  multiprocessors = nf_multiprocessors_in(schedule);
}

int nf_runner_multiprocessors(void) {
  answered = answered || fixed ? answered : multiprocessors;
  return nf_known_multiprocessors();
}

int nf_runner_answered_multiprocessors(void) { return answered; }
void nf_runner_fix_multiprocessors(int count) { fixed = count; }
int nf_known_multiprocessors(void) { return fixed ? fixed : answered; }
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

void nf_too_large_for_races(void) {
  stop(true, "a call so large that the race check needs over 3 GiB; lower --max-bytes");
}

void nf_reserve(void *pointer_to_pointer, size_t bytes, size_t used) {
  enum { KEPT_BYTES = 64 << 20 };
  char *memory;
  memcpy(&memory, pointer_to_pointer, sizeof memory);
  if (memory && used > KEPT_BYTES)
    madvise(memory + KEPT_BYTES, used - KEPT_BYTES, MADV_DONTNEED);
  if (memory)
    return;
  memory =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  nf_require(memory == MAP_FAILED ? NULL : memory);
  memcpy(pointer_to_pointer, &memory, sizeof memory);
}
