// Runs a block's warps one after another, and the 32 lanes of each at once in vector instructions.
// That is several times faster than taking turns, and a kernel with no race gives the same results.
// It cannot check races or trace, and it leaves alone a kernel that has atomics, calls or spins.
#ifndef NF_LOCKSTEP_H
#define NF_LOCKSTEP_H

#include "harness/runner/runtime/device.h"

// For nf_watch. The processor must have AVX2 and FMA.
nf_block_runner *nf_prepare_lockstep(const nf_ptx_unit *unit, const nf_ptx_kernel *kernel,
                                     nf_runner_dim block, u8 *parameters);

#endif
