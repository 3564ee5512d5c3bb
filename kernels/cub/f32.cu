#include "typed.cuh"

template cudaError_t run<float>(const nf_call *, bool);
