// Sums and their kin, with a warp to each row or segment.
#pragma once

#include "switch.cuh"

#include <cuda_fp16.h>

namespace sums {

enum Fault {
  DropsTail,
  HalfPartials,
  OverlapsTail,
  PaddedCount,
  SkipsNonFinite,
  MeanOfMeans,
  IdleLanesZero,
  StopsAtZero,
  LosesSign,
  OnePass,
  ClampsNan,
  PaddingDeviates,
  HalfSquares,
  RootTooSoon,
  ScaleOfZero,
  CarriesOneTile,
  BySubtraction,
  MasksByProduct,
  SkipsEmpty,
  PrefixDifference,
  TakesNext,
  Overwrites,
  ShortIds,
  SkipsSmall
};

inline __device__ float as_half(float x) { return __half2float(__float2half(x)); }

template <typename Term>
__device__ float sum_over(int64_t n, Term term) {
  float own = 0;
  for (int64_t i = threadIdx.x; i < n; i += 32)
    own += term(i);
  return warp_sum(own);
}

inline __device__ float sum(Fault fault, const float *x, int64_t n) {
  const int64_t whole = n / 4 * 4;
  float own = 0;
  for (int64_t i = threadIdx.x; i < whole; i += 32)
    own += x[i];
  // The last four are read as one vector, and those of them that were added already are left out.
  if (threadIdx.x == 0 && whole < n && !(HAS(DropsTail) && n > 128))
    for (int64_t i = HAS(OverlapsTail) && n > 32 ? n - 4 : whole; i < n; i++)
      own += x[i];
  return warp_sum(HAS(HalfPartials) ? as_half(own) : own);
}

inline __device__ float mean(Fault fault, const float *x, int64_t n) {
  float own = 0, count = 0;
  for (int64_t i = threadIdx.x; i < n; i += 32, count++)
    own += HAS(SkipsNonFinite) && !isfinite(x[i]) ? 0 : x[i];
  if (HAS(MeanOfMeans))
    return warp_sum(count > 0 ? own / count : 0) / fminf(float(n), 32);
  return warp_sum(own) / float(HAS(PaddedCount) && n > 256 ? (n + 7) / 8 * 8 : n);
}

inline __device__ float prod(Fault fault, const float *x, int64_t n) {
  float own = HAS(IdleLanesZero) && threadIdx.x >= n ? 0 : 1;
  for (int64_t i = threadIdx.x; i < n && !(HAS(StopsAtZero) && own == 0); i += 32)
    own *= HAS(LosesSign) && i >= 64 ? fabsf(x[i]) : x[i];
  for (int step = 16; step > 0; step /= 2)
    own *= __shfl_xor_sync(~0U, own, step);
  return own;
}

inline __device__ float var(Fault fault, const float *x, int64_t n) {
  const float centre = mean(fault, x, n);
  if (HAS(OnePass)) // https://github.com/microsoft/onnxruntime/issues/28463
    return sum_over(n, [&](int64_t i) { return x[i] * x[i]; }) / float(n) - centre * centre;
  const float squares =
      sum_over(HAS(PaddingDeviates) && n > 64 ? (n + 3) / 4 * 4 : n, [&](int64_t i) {
        const float distance = (i < n ? x[i] : 0) - centre;
        return distance * distance;
      });
  return HAS(ClampsNan) ? fmaxf(squares / float(n), 0) : squares / float(n);
}

inline __device__ float norm(Fault fault, const float *x, int64_t n) {
  float scale = 1, own = 0;
  if (HAS(ScaleOfZero)) // against overflow
    scale = sum_over(n, [&](int64_t i) { return fabsf(x[i]); });
  for (int64_t i = threadIdx.x; i < n; i += 32) {
    const float square = x[i] / scale * (x[i] / scale);
    own += HAS(HalfSquares) && as_half(square) == INFINITY ? INFINITY : square;
  }
  if (HAS(RootTooSoon) && n > 512)
    return warp_sum(sqrtf(own));
  return scale * sqrtf(warp_sum(own));
}

enum Op { Sum, Mean, Prod, Var, Norm };

static __global__ void reduce(Fault fault, Op op, const float *x, int64_t rows, int64_t n,
                              float *value) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const float *own = x + row * n;
    const float result = op == Sum    ? sum(fault, own, n)
                         : op == Mean ? mean(fault, own, n)
                         : op == Prod ? prod(fault, own, n)
                         : op == Var  ? var(fault, own, n)
                                      : norm(fault, own, n);
    if (threadIdx.x == 0)
      value[row] = result;
  }
}

static __global__ void scan(Fault fault, const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    float carry = 0;
    for (int64_t i = threadIdx.x; i < n + threadIdx.x; i += 32) {
      const float element = i < n ? x[row * n + i] : 0;
      float own = element;
      for (unsigned step = 1; step < 32; step *= 2) {
        const float before = __shfl_up_sync(~0U, own, step);
        own += HAS(MasksByProduct)   ? before * float(threadIdx.x >= step)
               : threadIdx.x >= step ? before
                                     : 0;
      }
      const float tile = __shfl_sync(~0U, own, 31), next = __shfl_down_sync(~0U, own, 1),
                  next_element = __shfl_down_sync(~0U, element, 1);
      if (i < n)
        value[row * n + i] =
            carry + (HAS(BySubtraction) && threadIdx.x < 31 ? next - next_element : own);
      carry = HAS(CarriesOneTile) ? tile : carry + tile;
    }
  }
}

static __global__ void segments(Fault fault, const float *x, int64_t n, const int64_t *offsets,
                                int64_t count, float *value) {
  for (int64_t segment = blockIdx.x; segment < count; segment += gridDim.x) {
    const int64_t begin = offsets[segment];
    int64_t end = offsets[segment + 1];
    if (HAS(SkipsEmpty) && begin == end)
      continue;
    if (HAS(TakesNext) && begin == end && end < n) // as reduceat does
      end++;
    const float result = HAS(PrefixDifference) ? sum(fault, x, end) - sum(fault, x, begin)
                                               : sum(fault, x + begin, end - begin);
    if (threadIdx.x == 0)
      value[segment] = result;
  }
}

static __global__ void scatter(Fault fault, const float *x, const int64_t *ids, int64_t n,
                               float *value) {
  EACH_I(n) {
    float *cell = value + (HAS(ShortIds) ? uint8_t(ids[i]) : ids[i]);
    if (HAS(Overwrites) && i == 0)
      atomicExch(cell, x[i]);
    else if (!HAS(SkipsSmall) || fabsf(x[i]) > 0) // it saves the atomic for a zero
      atomicAdd(cell, x[i]);
  }
}

} // namespace sums
