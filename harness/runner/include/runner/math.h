// Device math, where it differs from the host's or the host lacks it.
#pragma once

namespace nf_runner {

template <typename To, typename From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void *>(&to), &from, sizeof to);
  return to;
}

// CUDA's fmax and fmin: a number beats any NaN, signalling too, and +0 is above -0.
template <typename T>
T extreme(bool is_max, T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) && std::isnan(b))
      return sizeof(T) == 4 ? T(bit_cast<float>(0x7fffffff)) : a + b;
    if (std::isnan(a) || std::isnan(b))
      return std::isnan(a) ? b : a;
    if (a == b)
      return std::signbit(a) == is_max ? b : a;
  }
  return (a < b) == is_max ? b : a;
}

template <typename A, typename B>
using Common =
    std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>, decltype(A() + B())>;

} // namespace nf_runner

#define NF_EXTREME(name, is_max, T)                                                                \
  inline T name(T a, T b) { return nf_runner::extreme(is_max, a, b); }
#define NF_EXTREMES(name, is_max)                                                                  \
  NF_EXTREME(name, is_max, int)                                                                    \
  NF_EXTREME(name, is_max, unsigned)                                                               \
  NF_EXTREME(name, is_max, long)                                                                   \
  NF_EXTREME(name, is_max, unsigned long)                                                          \
  NF_EXTREME(name, is_max, long long)                                                              \
  NF_EXTREME(name, is_max, unsigned long long)                                                     \
  NF_EXTREME(name, is_max, float)                                                                  \
  NF_EXTREME(name, is_max, double)                                                                 \
  NF_EXTREME(u##name, is_max, unsigned)                                                            \
  NF_EXTREME(ll##name, is_max, long long)                                                          \
  NF_EXTREME(ull##name, is_max, unsigned long long)                                                \
  NF_EXTREME(nf_cuda_f##name##f, is_max, float)                                                    \
  NF_EXTREME(nf_cuda_f##name, is_max, float)                                                       \
  NF_EXTREME(nf_cuda_f##name, is_max, double)                                                      \
  template <typename A, typename B, typename T = nf_runner::Common<A, B>>                          \
  T name(A a, B b) {                                                                               \
    return name(T(a), T(b));                                                                       \
  }                                                                                                \
  template <typename A, typename B, typename = nf_runner::Common<A, B>>                            \
  double nf_cuda_f##name(A a, B b) {                                                               \
    return name(double(a), double(b));                                                             \
  }                                                                                                \
  namespace std {                                                                                  \
  using ::nf_cuda_f##name;                                                                         \
  using ::nf_cuda_f##name##f;                                                                      \
  }

NF_EXTREMES(max, true)
NF_EXTREMES(min, false)
#undef NF_EXTREMES
#undef NF_EXTREME
#define fmax nf_cuda_fmax
#define fmin nf_cuda_fmin
#define fmaxf nf_cuda_fmaxf
#define fminf nf_cuda_fminf

inline int __float_as_int(float x) { return nf_runner::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return nf_runner::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return nf_runner::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return nf_runner::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return nf_runner::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return nf_runner::bit_cast<double>(x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return nf_runner::bit_cast<double>(uint64_t(unsigned(high)) << 32 | unsigned(low));
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(unsigned(x)) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(uint64_t(x)) : 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(uint64_t(a) * b >> 32); }
inline int __mul24(int a, int b) { return a * b; }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int i = 0; i < 32; i++)
    reversed |= ((x >> i) & 1) << (31 - i);
  return reversed;
}
inline float __int2float_rn(int x) { return float(x); }
inline int __float2int_rn(float x) {
  return std::isnan(x) ? 0 : int(std::clamp<double>(std::nearbyint(x), INT_MIN, INT_MAX));
}

// These are approximate on a GPU, and are here for the kernels that share a file with a reduction.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
inline float __fdividef(float a, float b) { return a / b; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }

template <typename T>
T __ldg(const T *address) {
  return *address;
}
#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __ldcv __ldg
template <typename T>
void __stcg(T *address, T value) {
  *address = value;
}
#define __stcs __stcg

#define CUDART_INF_F __builtin_inff()
#define CUDART_INF __builtin_inf()
#define CUDART_NAN_F __int_as_float(0x7fffffff)
#define CUDART_NAN (-__builtin_nan(""))
#define CUDART_MAX_NORMAL_F __FLT_MAX__
