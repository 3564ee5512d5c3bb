// The CPU runner: CUDA threads as fibers, a block at a time. It needs nothing else from nanfuzz, so
// that a repro can carry it.
#ifndef NF_RUNNER_H
#define NF_RUNNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  unsigned x, y, z;
} nf_runner_dim;

// threadIdx, blockIdx, blockDim and gridDim.
extern nf_runner_dim nf_runner_thread_idx, nf_runner_block_idx, nf_runner_block_dim,
    nf_runner_grid_dim;

// For whoever runs the kernels. Without `stop`, the runner prints the reason and exits with 1
// for a fault and 3 for what it does not model.
typedef struct {
  void (*stop)(bool unmodelled, const char *reason); // must not return
  // Called as each block starts. `waits_for_others` says that if the block never ends, the cause
  // may be that it waits for a block that has not run yet.
  void (*progress)(bool waits_for_others);
  // Called for each launch. `kernel` is its name.
  void (*launch)(const char *kernel, nf_runner_dim grid, nf_runner_dim block, size_t shared_bytes);
} nf_runner_hooks;

void nf_runner_set_hooks(nf_runner_hooks hooks);

// A schedule's bits 8 to 10 choose the size of the device. The rest choose the order of blocks and
// threads, and what undefined memory holds; if they are 0, the order is ascending.
enum { NF_DEVICES = 8, NF_DEVICE_SHIFT = 8, NF_DEVICE_BITS = (NF_DEVICES - 1) << NF_DEVICE_SHIFT };
static inline unsigned nf_device_in(uint32_t schedule) {
  return (schedule & NF_DEVICE_BITS) >> NF_DEVICE_SHIFT;
}
static inline uint32_t nf_on_device(uint32_t schedule, unsigned device) {
  return (schedule & ~(uint32_t)NF_DEVICE_BITS) | device % NF_DEVICES << NF_DEVICE_SHIFT;
}
// Another order of threads, on the same device.
static inline uint32_t nf_later_schedule(uint32_t schedule, uint32_t steps) {
  return nf_on_device(schedule + steps, nf_device_in(schedule));
}
static inline int nf_multiprocessors_in(uint32_t schedule) {
  static const int counts[NF_DEVICES] = {4, 132, 188, 15, 108, 40, 170, 58};
  return counts[nf_device_in(schedule)];
}

void nf_runner_seed(uint32_t schedule);
// The device's multiprocessors. Code may keep the answer, so a process only ever gives one.
int nf_runner_multiprocessors(void);
// The answer that it has given, or 0; always 0 if the count is fixed.
int nf_runner_answered_multiprocessors(void);
void nf_runner_fix_multiprocessors(int count);

__attribute__((noreturn)) void nf_runner_fault(const char *reason);
__attribute__((noreturn)) void nf_runner_unmodelled(const char *reason);

bool nf_runner_is_in_kernel(void);

// The rest of these are for a kernel's threads.

// The lanes of `mask` synchronize, and each gets the value of its source lane. From a lane that
// takes no part, the value is undefined.
uint64_t nf_runner_shuffle(unsigned mask, uint64_t value, int source);
// The lanes of `mask` synchronize, and get the mask of those with a true predicate.
unsigned nf_runner_ballot(unsigned mask, bool predicate);
// May let other threads run, depending on the seed.
void nf_runner_yield(void);

#endif
