// The mathematics that the shared sources use on the device. exp and log are within 2 ulp.
#ifndef NF_DEVICE_MATH_H
#define NF_DEVICE_MATH_H

#include <stdint.h>

#define NAN __builtin_nanf("")
#define INFINITY __builtin_inff()
#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define isfinite __builtin_isfinite
#define fabs __builtin_fabs
#define fmin __builtin_fmin
#define fmax __builtin_fmax
#define floor __builtin_floor
#define nearbyint __builtin_nearbyint
#define copysign __builtin_copysign
#define signbit __builtin_signbit

typedef union {
  uint64_t bits;
  double number;
} nf_double;

static inline double nf_power_of_two(int exponent) {
  return (nf_double){(uint64_t)(exponent + 1023) << 52}.number;
}

// In two steps, since the power itself may be out of range.
static inline double ldexp(double x, int exponent) {
  return x * nf_power_of_two(exponent / 2) * nf_power_of_two(exponent - exponent / 2);
}

// For a subnormal number it gives -1023.
static inline int ilogb(double x) {
  return (int)((nf_double){.number = x}.bits >> 52 & 0x7ff) - 1023;
}

// Adds `times` ln 2. Its first part has so few digits that the product is exact.
static inline double nf_add_ln2(double x, double times) {
  return __nvvm_fma_rn_d(times, 0x1.a39ef35793c76p-33, __nvvm_fma_rn_d(times, 0x1.62e42feep-1, x));
}

// From -750 to 0. It is Taylor's series, within half of ln 2.
static inline double exp(double x) {
  enum { TERMS = 13 };
  const int halvings = (int)(0.5 - x * 0x1.71547652b82fep0);
  const double rest = nf_add_ln2(x, halvings);
  double sum = 0, factorial = 1;
#pragma unroll
  for (int k = 2; k <= TERMS; k++)
    factorial *= k;
#pragma unroll
  for (int k = TERMS; k > 0; factorial /= k--)
    sum = __nvvm_fma_rn_d(sum, rest, 1 / factorial);
  return __nvvm_fma_rn_d(sum, rest, 1) * nf_power_of_two(-halvings / 2) *
         nf_power_of_two(halvings / 2 - halvings);
}

// For a finite x of 1 or more. It is the series of 2 atanh, within a factor of sqrt 2.
static inline double log(double x) {
  const int doublings = (int)((nf_double){.number = x * 0x1.6a09e667f3bcdp0}.bits >> 52) - 1023;
  const double near_one = x * nf_power_of_two(-doublings), z = (near_one - 1) / (near_one + 1);
  double sum = 0;
#pragma unroll
  for (int k = 21; k > 1; k -= 2)
    sum = (sum + 2.0 / k) * z * z;
  return nf_add_ln2(__nvvm_fma_rn_d(sum, z, 2 * z), doublings);
}

#endif
