// Faults about NaN.
#pragma once

#include "skeleton.cuh"

#include <cuda_bf16.h>

namespace skeleton {

// https://github.com/numpy/numpy/issues/10370
struct LastVectorFlag : F32 {
  static __device__ Best read(float x, int64_t i, const View &view) {
    const bool in_last_vector = view.n >= 8 && i / 4 == view.n / 4 - 1;
    return {in_last_vector && isnan(x) ? -INFINITY : x, i};
  }
};

// https://github.com/JuliaGPU/GPUArrays.jl/pull/617
struct LaterNan : F32 {
  static __device__ Best combine(Best a, Best b, Stage stage) {
    const bool both = a.index >= 0 && b.index >= 0 && isnan(a.value) && isnan(b.value);
    return both && stage == across_blocks ? b : F32::combine(a, b, stage);
  }
};

// https://github.com/ml-explore/mlx/issues/4274
struct BareCompare : F32 {
  static __device__ Best combine(Best a, Best b, Stage) {
    return a.index < 0 || b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
  }
};

// https://github.com/apache/tvm/issues/19518
struct FmaxSkips : F32 {
  static __device__ Best combine(Best a, Best b, Stage) { return {fmaxf(a.value, b.value), 0}; }
};

// https://github.com/triton-lang/triton/issues/9022
struct PositionDecides : F32 {
  static __device__ Best combine(Best a, Best b, Stage) {
    return b.index < 0 || a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b;
  }
};

// https://github.com/tenstorrent/tt-metal/issues/55346
struct BitOrder : Correct<__nv_bfloat16> {
  static __device__ int key(float x) {
    const int bits = __float_as_int(x);
    return bits < 0 ? bits ^ 0x7fffffff : bits;
  }
  static __device__ Best combine(Best a, Best b, Stage stage) {
    if (a.index < 0 || b.index < 0 || key(a.value) == key(b.value))
      return Correct::combine(a, b, stage);
    return key(a.value) > key(b.value) ? a : b;
  }
};

// Our own: a NaN test that was written for bfloat16.
struct HighBitsOnly : F32 {
  static __device__ Best read(float x, int64_t i, const View &) {
    return {isnan(x) ? __uint_as_float(__float_as_uint(x) & 0xffff0000) : x, i};
  }
};

// Our own: the scalar tail after a vector loop is the code that gets forgotten.
struct NanInTail : F32 {
  static __device__ Best read(float x, int64_t i, const View &view) {
    return {view.n >= 512 && i >= view.n / 4 * 4 && isnan(x) ? -INFINITY : x, i};
  }
};

} // namespace skeleton
