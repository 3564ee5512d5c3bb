// CUDA's functions of two operands, with a thread for each pair.
#pragma once

#include <cstdint>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#if __has_include(<cuda/std/algorithm>)
#include <cuda/std/algorithm>
#elif __has_include(<cuda/std/__algorithm_>) // before it was public
#include <cuda/std/__algorithm_>
#else
#include <cuda/std/array>
#endif

struct Fmax {
  template <typename T>
  static __device__ T apply(T a, T b, bool is_max) {
    if constexpr (sizeof(T) == 4)
      return is_max ? fmaxf(a, b) : fminf(a, b);
    else
      return is_max ? fmax(a, b) : fmin(a, b);
  }
};

struct Hmax {
  template <typename T>
  static __device__ T apply(T a, T b, bool is_max) {
    return is_max ? __hmax(a, b) : __hmin(a, b);
  }
};

struct HmaxNan {
  template <typename T>
  static __device__ T apply(T a, T b, bool is_max) {
    return is_max ? __hmax_nan(a, b) : __hmin_nan(a, b);
  }
};

struct PtxMaxNan {
  static __device__ float apply(float a, [[maybe_unused]] float b, [[maybe_unused]] bool is_max) {
#if __CUDA_ARCH__ >= 800
    if (is_max)
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    else
      asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
#endif
    return a;
  }
};

struct StdMax {
  template <typename T>
  static __device__ T apply(T a, T b, bool is_max) {
    return is_max ? cuda::std::max(a, b) : cuda::std::min(a, b);
  }
};

template <typename Function, typename T>
__global__ void apply_to_pairs(const T *x, int64_t rows, bool is_max, T *value) {
  const int64_t row = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row < rows)
    value[row] = Function::apply(x[2 * row], x[2 * row + 1], is_max);
}

template <typename Function, typename T>
void reduce_pairs(const T *x, int64_t rows, bool is_max, T *value, cudaStream_t stream = nullptr) {
  apply_to_pairs<Function><<<unsigned(rows / 256 + 1), 256, 0, stream>>>(x, rows, is_max, value);
}
