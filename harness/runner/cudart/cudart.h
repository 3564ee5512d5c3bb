// The stand-in for CUDA's runtime library. It is compiled with each target, against the headers of
// the target's own toolkit, since their structs change. Work is done as it is queued; streams and
// events only tell the race check what orders it. A call is refused where an H100 refuses it.
#ifndef NF_CUDART_H
#define NF_CUDART_H

#include "../runtime/device.h"

#include <cuda_runtime_api.h>

// The build gives the compute capability that the code was compiled for.
#ifndef NF_ARCHITECTURE
#define NF_ARCHITECTURE 90
#endif

// The limits of a multiprocessor of that capability.
enum {
  NF_BLOCKS_AT_ONCE = NF_ARCHITECTURE == 75 || NF_ARCHITECTURE == 86 || NF_ARCHITECTURE == 87 ? 16
                      : NF_ARCHITECTURE == 89 || NF_ARCHITECTURE >= 110                       ? 24
                                                                                              : 32,
  NF_THREADS_AT_ONCE = NF_ARCHITECTURE == 75    ? 1024
                       : NF_BLOCKS_AT_ONCE < 32 ? 1536
                                                : 2048,
  NF_SHARED_IN_ALL =
      (NF_ARCHITECTURE == 52 || NF_ARCHITECTURE == 61 || NF_ARCHITECTURE / 5 == 14 ? 96
       : NF_ARCHITECTURE < 80                                                      ? 64
       : NF_ARCHITECTURE == 80 || NF_ARCHITECTURE == 87                            ? 164
       : NF_ARCHITECTURE < 90 || NF_ARCHITECTURE >= 120                            ? 100
                                                                                   : 228)
      << 10,
  NF_SHARED_RESERVE = NF_ARCHITECTURE < 80 ? 0 : NF_RESERVED_SHARED,
  NF_SHARED_OPT_IN = NF_ARCHITECTURE < 70 ? NF_USUAL_SHARED : NF_SHARED_IN_ALL - NF_SHARED_RESERVE
};

// Also keeps an error for cudaGetLastError.
cudaError_t nf_cuda_status(cudaError_t error);
static inline cudaError_t nf_cuda_require(bool holds) {
  return nf_cuda_status(holds ? cudaSuccess : cudaErrorInvalidValue);
}
// NULL, with an error kept, if the handle is not that of a stream.
nf_stream *nf_cuda_stream(cudaStream_t handle);

#define NF_GIVE(out, value) ((out) ? (*(out) = (value), cudaSuccess) : nf_cuda_require(false))
#define NF_CALLER ((uintptr_t)__builtin_return_address(0))

#endif
