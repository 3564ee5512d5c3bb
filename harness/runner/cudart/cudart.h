// The stand-in for CUDA's runtime library. It is compiled with each target, against the headers of
// the target's own toolkit, since their structs change. Every call is synchronous.
#ifndef NF_CUDART_H
#define NF_CUDART_H

#include "../runtime/device.h"

#include <cuda_runtime_api.h>

// The build gives the compute capability that the code was compiled for.
#ifndef NF_ARCHITECTURE
#define NF_ARCHITECTURE 90
#endif

// A small GPU, since each block is slow on the CPU.
#ifndef NANFUZZ_MULTIPROCESSORS
#define NANFUZZ_MULTIPROCESSORS 4
#endif

enum { NF_BLOCKS_AT_ONCE = 32, NF_THREADS_AT_ONCE = 2048 }; // on a multiprocessor

// Also keeps an error for cudaGetLastError.
cudaError_t nf_cuda_status(cudaError_t error);

#define NF_GIVE(out, value)                                                                        \
  ((out) ? (*(out) = (value), cudaSuccess) : nf_cuda_status(cudaErrorInvalidValue))

#endif
