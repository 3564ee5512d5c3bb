// The CPU runner: CUDA threads as fibers, a block at a time. This is its C side; the CUDA names
// are in cuda_runtime.h. It needs nothing else from nanfuzz, so that a repro can carry it.
#ifndef NF_RUNNER_H
#define NF_RUNNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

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
  // Told as each block starts, and when it begins to poll memory. `waits_for_others` says that
  // if the block never ends, the cause may be that it waits for one that has not run yet.
  void (*progress)(bool waits_for_others);
  // `kernel` is the same for each launch from one place in the source.
  void (*launch)(uintptr_t kernel, nf_runner_dim grid, nf_runner_dim block, size_t shared_bytes);
} nf_runner_hooks;

void nf_runner_set_hooks(nf_runner_hooks hooks);
// Chooses the order of blocks and threads, and what undefined memory holds. 0 is ascending.
void nf_runner_seed(uint32_t seed);

// False if CUDA would refuse the configuration.
bool nf_runner_launch(nf_runner_dim grid, nf_runner_dim block, size_t shared_bytes,
                      void (*thread)(void *), void *context);
void nf_runner_allow_large_shared(void);
// The source reads volatile memory, so a block may be polling with no sign of it.
void nf_runner_note_volatile(void);
// The source does something that the runner may get wrong. Results that are right stand, and
// wrong ones carry the text; or, if `voids_failures`, say nothing about the kernel.
void nf_runner_note_doubt(const char *text, bool voids_failures);
// NULL if there is none.
const char *nf_runner_doubt(bool *voids_failures);

__attribute__((noreturn)) void nf_runner_fault(const char *reason);
__attribute__((noreturn)) void nf_runner_unmodelled(const char *reason);

bool nf_runner_is_in_kernel(void);

// The rest of these are for a kernel's threads.

// Returns how many threads gave a true predicate.
int nf_runner_barrier(bool predicate);
// The lanes of `mask` meet, and each gets the value of its source lane; from a lane that takes
// no part, the value is undefined.
uint64_t nf_runner_shuffle(unsigned mask, uint64_t value, int source);
// The lanes of `mask` meet, and get the set of those with a true predicate.
unsigned nf_runner_ballot(unsigned mask, bool predicate);
int nf_runner_lane(void);
// Lets other threads run, after an atomic. `polled`: it left memory as it was.
void nf_runner_yield(bool polled);

// Memory. Each block finds its shared memory undefined, as does a new allocation.
void *nf_runner_static_shared(size_t bytes);
void *nf_runner_dynamic_shared(void);
void *nf_runner_malloc(size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
