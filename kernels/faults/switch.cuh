// For a kernel that can have any of several faults: its first argument says which.
#pragma once

#include "fixed.cuh"

#include <cstring>

#define HAS(name) (!FIXED && fault == (name))

struct Pick {
  float value;
  int64_t index; // -1 for nobody
};

inline __device__ bool is_nan(float x) { return !(x >= -INFINITY); }
inline __device__ bool outdoes(float x, float best) { return !is_nan(best) && !(x <= best); }
// `a` comes first, and keeps a tie.
inline __device__ Pick then(Pick a, Pick b) {
  return a.index < 0 || (b.index >= 0 && outdoes(b.value, a.value)) ? b : a;
}
inline __device__ Pick either(Pick a, Pick b) {
  return a.index < b.index ? then(a, b) : then(b, a);
}

inline __device__ Pick of_warp(Pick own) {
  for (int step = 16; step > 0; step /= 2)
    own =
        either(own, {__shfl_xor_sync(~0U, own.value, step), __shfl_xor_sync(~0U, own.index, step)});
  return own;
}

inline __device__ float warp_sum(float own) {
  for (int step = 16; step > 0; step /= 2)
    own += __shfl_xor_sync(~0U, own, step);
  return own;
}

// For loops over elements, with blocks of 32 threads.
inline unsigned grid_over(int64_t count) { return grid_for((count + 255) / 256); }
#define EACH_I(count)                                                                              \
  for (int64_t i = blockIdx.x * 32 + threadIdx.x; i < (count); i += gridDim.x * 32)
