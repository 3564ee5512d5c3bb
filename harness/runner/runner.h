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
  // Called for each launch. `kernel` is the address of the kernel's code.
  void (*launch)(uintptr_t kernel, nf_runner_dim grid, nf_runner_dim block, size_t shared_bytes);
} nf_runner_hooks;

void nf_runner_set_hooks(nf_runner_hooks hooks);
// Chooses the order of blocks and threads, and what undefined memory holds. 0 is ascending.
void nf_runner_seed(uint32_t seed);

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
