// Faults about atomics, scratch memory and barriers.
#pragma once

#include "skeleton.cuh"

namespace skeleton {

struct Atomic : F32 {
  using Fixed = Atomic;
  static constexpr bool is_atomic = true;
  static __device__ int *bits(float *slot) { return reinterpret_cast<int *>(slot); }
  static __device__ float larger(float a, float b) { return a > b || isnan(a) ? a : b; }
  static __device__ void merge(float *slot, float x) {
    for (int seen = *bits(slot), expected = ~seen; seen != expected;) {
      expected = seen;
      seen = atomicCAS(bits(slot), expected, __float_as_int(larger(__int_as_float(expected), x)));
    }
  }
};

// https://github.com/tensorflow/tensorflow/issues/118197
struct AtomicDropsNan : Atomic {
  static __device__ void merge(float *slot, float x) {
    if (x > *slot)
      Atomic::merge(slot, x);
  }
};

// https://github.com/NVIDIA/cudf/pull/11420. On a GPU this gives up after some 15 s, so that it
// cannot hold a shared card for ever.
struct CasSpinsOnNan : Atomic {
  static __device__ bool gives_up([[maybe_unused]] int64_t tries) {
#ifdef __NANFUZZ_RUNNER__
    return false;
#else
    __nanosleep(tries > 100 ? 1000000 : 0);
    return tries > 15000;
#endif
  }
  static __device__ void merge(float *slot, float x) {
    float seen = *slot, expected;
    int64_t tries = 0;
    do {
      expected = seen;
      seen = __int_as_float(
          atomicCAS(bits(slot), __float_as_int(expected), __float_as_int(larger(expected, x))));
    } while (seen != expected && !gives_up(++tries));
  }
};

// https://github.com/triton-lang/triton/issues/6376
struct AtomicNegativeZero : Atomic {
  static __device__ void merge(float *slot, float x) {
    if (x == 0) // x >= 0 takes the signed maximum, and as an integer -0 is the lowest of all
      atomicMax(bits(slot), __float_as_int(x));
    else
      Atomic::merge(slot, x);
  }
};

// https://github.com/NVIDIA/libcudacxx/issues/279
struct UnsignedAtomic : Atomic {
  static __device__ void merge(float *slot, float x) {
    if (blockIdx.x == 0 && gridDim.x == 1)
      *slot = x;
    else
      atomicMax(reinterpret_cast<unsigned *>(slot), __float_as_uint(x));
  }
};

// After https://github.com/pytorch/pytorch/pull/193291, where a block saw stale partial results.
struct StaleScratch : Atomic {
  static __device__ void clear(float *) {}
};

// Our own.
struct MissingBarrier : F32 {
  static __device__ void barrier() { __syncwarp(); }
};

} // namespace skeleton
