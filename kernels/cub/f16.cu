#include <cuda_fp16.h>

#include "typed.cuh"

template cudaError_t run<__half>(const nf_call *, bool);
