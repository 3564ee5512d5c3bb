// Faults about where the elements lie.
#pragma once

#include "skeleton.cuh"

namespace skeleton {

// https://github.com/cupy/cupy/issues/4061
struct MemoryOrderIndex : F32 {
  static __device__ Best read(float x, int64_t i, const View &view) {
    const bool column_major = view.rank == 2 && view.axes == 3 && view.strides[0] < view.strides[1];
    return {x, column_major ? i % view.shape[1] * view.shape[0] + i / view.shape[1] : i};
  }
};

// https://github.com/ml-explore/mlx/pull/4267
struct UnsignedOffset : F32 {
  static __device__ int64_t row_offset(const View &view, int64_t row) {
    return view.n > 64 ? int64_t(unsigned(F32::row_offset(view, row))) : F32::row_offset(view, row);
  }
};

// https://github.com/OpenMathLib/OpenBLAS/issues/2116
struct StridedZero : F32 {
  static __device__ Best read(float x, int64_t i, const View &view) {
    return {x == 0 && i > 7 && view.offset(view.axes, 1) > 1 ? -INFINITY : x, i};
  }
};

// https://github.com/pytorch/pytorch/issues/42363
struct AssumesContiguous : F32 {
  static __device__ int64_t offset(const View &, int64_t i) { return i; }
};

// Our own: long rows are read as vectors from the first aligned one, and the head is forgotten.
struct SkipsUnalignedHead : F32 {
  static __device__ int64_t begin(const float *slice) {
    return gridDim.x > 1 ? int64_t((16 - reinterpret_cast<uintptr_t>(slice) % 16) % 16 / 4) : 0;
  }
};

// Our own: the last vector is read whole.
struct ReadsPastTheEnd : F32 {
  static __device__ int64_t end(const View &view) {
    return view.n > 100 ? (view.n + 3) / 4 * 4 : view.n;
  }
  static __device__ int64_t offset(const View &, int64_t i) { return i; }
};

} // namespace skeleton
