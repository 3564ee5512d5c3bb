// Faults about what a reduction starts from, and what stands in where there is no element.
#pragma once

#include "skeleton.cuh"

namespace skeleton {

// https://github.com/NVIDIA/MatX/issues/197
struct FltMinStart : F32 {
  static __device__ Best start() { return {FLT_MIN, INT64_MAX}; }
};

// https://github.com/NVIDIA/cub/issues/642 and https://github.com/pytorch/pytorch/pull/23161
struct FiniteSeed : F32 {
  static __device__ Best finish(Best best, int64_t) {
    return best.value < -FLT_MAX ? Best{-FLT_MAX, 1} : best;
  }
};

// https://github.com/microsoft/onnxruntime/issues/31161
struct SentinelIndex : F32 {
  static __device__ Best start() { return {-INFINITY, INT32_MAX}; }
  static __device__ Best combine(Best a, Best b, Stage stage) {
    return stage == in_thread && b.value <= a.value ? a : F32::combine(a, b, stage);
  }
};

// Our own: lanes with no element hold zero, in the second warp only.
struct IdleLanesZero : F32 {
  static __device__ Best combine(Best a, Best b, Stage stage) {
    const bool idle = stage == across_lanes && threadIdx.x >= 32 && b.index < 0 && a.index >= 0;
    return F32::combine(a, idle ? Best{0, a.index} : b, stage);
  }
};

// Skips NaN.
struct Skips : F32 {
  using Fixed = Skips;
  static __device__ Best combine(Best a, Best b, Stage stage) {
    if (a.index >= 0 && b.index >= 0 && isnan(a.value) != isnan(b.value))
      return isnan(a.value) ? b : a;
    return F32::combine(a, b, stage);
  }
};

// https://github.com/vllm-project/vllm/pull/50183
struct PaddedPieces : Skips {
  static __device__ Best finish(Best best, int64_t pieces) {
    const bool padded = (pieces & (pieces - 1)) != 0; // to a power of two
    return padded && isnan(best.value) ? Best{NAN, pieces * piece} : best;
  }
};

// https://github.com/pytorch/pytorch/issues/70674
struct EmptyUnwritten : F32 {
  static __host__ __device__ int64_t rows(const View &view) { return view.n ? view.rows : 0; }
};

} // namespace skeleton
