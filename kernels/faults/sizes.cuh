// Faults that need a certain size, and no special value.
#pragma once

#include "skeleton.cuh"

#include <cuda_fp8.h>

namespace skeleton {

// https://github.com/pytorch/pytorch/issues/32863, with the split at 2^22 elements, not 2^31 bytes.
struct SplitForgetsBase : F32 {
  static __device__ Best finish(Best best, int64_t) { return {best.value, best.index % (1 << 22)}; }
};

// https://github.com/cupy/cupy/issues/8014. In fp8, so that it takes 2 GiB to show and not 8.
struct Int32Index : Correct<__nv_fp8_e4m3> {
  static __device__ Best finish(Best best, int64_t) { return {best.value, int32_t(best.index)}; }
};

// Our own: an index packed beside its value, to save a shuffle.
struct ShortIndex : F32 {
  static __device__ Best finish(Best best, int64_t) { return {best.value, uint16_t(best.index)}; }
};

// Our own: likewise, in a float2.
struct FloatIndex : F32 {
  static __device__ Best finish(Best best, int64_t) {
    return {best.value, int64_t(float(best.index))};
  }
};

// Our own: a row for each blockIdx.y, clamped to CUDA's limit.
struct GridLimit : F32 {
  static __host__ __device__ int64_t rows(const View &view) {
    return view.rows < 65535 ? view.rows : 65535;
  }
};

// Our own: a fast path for whole tiles of 32 threads by 11 items, which stops one short.
struct WholeTiles : F32 {
  static __device__ int64_t end(const View &view) { return view.n - (view.n % 352 == 0); }
};

// Our own: a path for large tensors, which drops an odd last element.
struct LargeTotal : F32 {
  static __device__ int64_t end(const View &view) {
    return view.rows * view.n > 3000000 && view.n > 1 ? view.n / 2 * 2 : view.n;
  }
};

} // namespace skeleton
