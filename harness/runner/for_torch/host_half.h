// What nvcc gives host code unasked. It comes before the host's half of a .cu file.
#pragma once

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <type_traits>

#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__

extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, CUstream_st * = nullptr);

#define NF_EXTREME(name, of_floats, comparison, A, B)                                              \
  inline std::common_type_t<A, B> name(A first, B second) {                                        \
    const std::common_type_t<A, B> a = first, b = second;                                          \
    return std::is_floating_point_v<A> ? decltype(a)(of_floats(a, b)) : a comparison b ? a : b;    \
  }
#define NF_EXTREMES(A, B) NF_EXTREME(min, fmin, <, A, B) NF_EXTREME(max, fmax, >, A, B)
#define NF_ALL_PAIRS(A, B) NF_EXTREMES(A, A) NF_EXTREMES(A, B) NF_EXTREMES(B, A) NF_EXTREMES(B, B)
NF_ALL_PAIRS(int, unsigned)
NF_ALL_PAIRS(long, unsigned long)
NF_ALL_PAIRS(long long, unsigned long long)
NF_ALL_PAIRS(float, double)
