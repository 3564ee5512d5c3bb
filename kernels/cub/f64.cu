#include "typed.cuh"

template cudaError_t run<double>(const nf_call *, bool);
