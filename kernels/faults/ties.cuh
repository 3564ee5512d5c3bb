// Faults about values that are equal, or nearly.
#pragma once

#include "skeleton.cuh"

namespace skeleton {

// https://github.com/ggml-org/llama.cpp/issues/15484
struct NoTieBreak : F32 {
  static __device__ Best combine(Best a, Best b, Stage stage) {
    return a.value == b.value ? a : F32::combine(a, b, stage);
  }
};

// https://github.com/NVIDIA/cudf/issues/17479
struct ArrivalOrder : F32 {
  static __device__ int64_t slot_for(unsigned *arrivals) { return atomicAdd(arrivals, 1U); }
  static __device__ Best combine(Best a, Best b, Stage stage) {
    return stage == across_blocks && a.value == b.value ? a : F32::combine(a, b, stage);
  }
};

// IEEE 754's maximum.
struct OrdersZeros : F32 {
  using Fixed = OrdersZeros;
  static __device__ Best read(float x, int64_t i, const View &) { return {isnan(x) ? NAN : x, i}; }
  static __device__ Best combine(Best a, Best b, Stage stage) {
    if (a.value == b.value && signbit(a.value) != signbit(b.value))
      return signbit(a.value) ? b : a;
    return F32::combine(a, b, stage);
  }
};

// https://github.com/pytorch/pytorch/issues/181801
struct ZerosTie : OrdersZeros {
  static __device__ Best combine(Best a, Best b, Stage stage) { return F32::combine(a, b, stage); }
};

// https://github.com/Oneflow-Inc/oneflow/pull/3578
struct DoubleAsFloat : Correct<double, double> {
  static __device__ Best combine(Best a, Best b, Stage stage) {
    if (stage == across_blocks && float(a.value) == float(b.value))
      return a;
    return Correct::combine(a, b, stage);
  }
};

// Our own: what -ftz=true does to a comparison.
struct FlushesSubnormals : F32 {
  static __device__ Best read(float x, int64_t i, const View &) {
    return {fabsf(x) < FLT_MIN ? 0 : x, i};
  }
};

} // namespace skeleton
