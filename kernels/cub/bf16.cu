#include <cuda_bf16.h>

#include "typed.cuh"

template cudaError_t run<__nv_bfloat16>(const nf_call *, bool);
