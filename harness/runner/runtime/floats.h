// PTX's floating point. The common forms are here, to be inlined; floats.c has all the rest.
#ifndef NF_PTX_FLOATS_H
#define NF_PTX_FLOATS_H

#include "integers.h"
#include "modifiers.h"

// The packed x2 types follow, in the same order, the four types that they are made of.
typedef enum {
  NF_f16,
  NF_bf16,
  NF_e4m3,
  NF_e5m2,
  NF_f16x2,
  NF_bf16x2,
  NF_e4m3x2,
  NF_e5m2x2,
  NF_f32,
  NF_f64
} nf_float_type;

typedef enum {
  NF_FLOAT_add,
  NF_FLOAT_sub,
  NF_FLOAT_mul,
  NF_FLOAT_fma,
  NF_FLOAT_mad,
  NF_FLOAT_div,
  NF_FLOAT_rcp,
  NF_FLOAT_sqrt,
  NF_FLOAT_rsqrt,
  NF_FLOAT_sin,
  NF_FLOAT_cos,
  NF_FLOAT_lg2,
  NF_FLOAT_ex2,
  NF_FLOAT_tanh,
  NF_FLOAT_abs,
  NF_FLOAT_neg,
  NF_FLOAT_min,
  NF_FLOAT_max
} nf_float_op;

#define NF_PURE __attribute__((const))
NF_PURE u64 nf_ptx_float(nf_float_op op, nf_float_type type, unsigned modifiers, u64 a, u64 b,
                         u64 c);
NF_PURE u64 nf_ptx_atomic_sum(nf_float_type type, bool is_shared, u64 old, u64 added);
// Between floats; with `to_whole`, to a whole number. A pair comes from a pair, or from a and b.
NF_PURE u64 nf_ptx_convert(nf_float_type to, nf_float_type from, unsigned modifiers, bool to_whole,
                           u64 a, u64 b);
// Converts a pair of 8-bit floats to a pair of halves, by a table.
NF_PURE u32 nf_ptx_widen_bytes(nf_float_type from, u16 pair);
// A tf32 is a float whose lowest 13 bits count for nothing. With `ties_away`, as for .rna.
NF_PURE u32 nf_ptx_to_tf32(u32 a, unsigned modifiers, bool ties_away);
NF_PURE u64 nf_ptx_from_integer(nf_float_type to, unsigned modifiers, s128 a);
NF_PURE u64 nf_ptx_to_integer(int width, bool is_signed, nf_float_type from, unsigned modifiers,
                              u64 a);

// The value of some bits; with `ftz`, a subnormal is a zero.
NF_INLINE float nf_f32(u32 bits, bool ftz) {
  float x;
  bits = ftz && !(bits & 0x7f800000) ? bits & 0x80000000 : bits;
  __builtin_memcpy(&x, &bits, sizeof x);
  return x;
}

NF_INLINE double nf_f64(u64 bits, bool ftz) {
  double x;
  bits = ftz && !(bits << 1 >> 53) ? bits >> 63 << 63 : bits;
  __builtin_memcpy(&x, &bits, sizeof x);
  return x;
}

NF_INLINE float nf_bf16(u16 bits, bool ftz) { return nf_f32((u32)bits << 16, ftz); }

NF_INLINE float nf_f16(u16 bits, bool ftz) {
  const u32 sign = (u32)(bits & 0x8000) << 16, rest = (u32)(bits & 0x7fff) << 13;
  if (rest < 0x400 << 13) // no subnormal float takes part, since those are slow
    return __builtin_copysignf(ftz ? 0 : (float)(bits & 0x3ff) * 0x1p-24F, nf_f32(sign, false));
  return nf_f32(sign | (rest + (rest >= 0x7c00 << 13 ? 224U << 23 : 112U << 23)), false);
}

// The bits of a result: every NaN is the canonical one.
NF_INLINE u32 nf_f32_result(float x, bool ftz) {
  u32 bits;
  __builtin_memcpy(&bits, &x, sizeof x);
  return x != x ? 0x7fffffff : ftz && !(bits & 0x7f800000) ? bits & 0x80000000 : bits;
}

NF_INLINE u64 nf_f64_bits(double x) {
  u64 bits;
  __builtin_memcpy(&bits, &x, sizeof x);
  return bits;
}

// A double's NaN comes from its operands, by the rules of floats.c.
NF_INLINE u64 nf_f64_result(double x, nf_float_op op, u64 a, u64 b, u64 c) {
  return __builtin_expect(x != x, 0) ? nf_ptx_float(op, NF_f64, 0, a, b, c) : nf_f64_bits(x);
}

// A number beats a NaN, and +0 is above -0.
NF_INLINE u32 nf_f32_extreme(bool is_max, u32 a, u32 b, bool ftz) {
  const float x = nf_f32(a, ftz), y = nf_f32(b, ftz);
  a = nf_f32_result(x, false);
  b = nf_f32_result(y, false);
  return x == y ? (is_max ? a & b : a | b) : x != x || (is_max ? y > x : y < x) ? b : a;
}

// With .ftz, a result is 0 if it would be too small even when rounded as a normal number.
NF_INLINE u32 nf_f32_flushed(double exact) {
  const u32 bits = nf_f32_result((float)exact, false);
  return __builtin_fabs(exact) < 0x1.ffffffp-127 ? bits & 0x80000000 : bits;
}

NF_INLINE u32 nf_f32_flushed_fma(float a, float b, float c) {
  const u32 bits = nf_f32_result(__builtin_fmaf(a, b, c), false);
  return __builtin_fabs((double)a * b + c) < 0x1.ffffffp-127 ? bits & 0x80000000 : bits;
}

// div.approx multiplies by a reciprocal, which is flushed.
NF_INLINE double nf_quotient(double a, double b, unsigned modifiers) {
  return a / (modifiers & NF_approx && __builtin_fabs(b) > 0x1p126 ? b * __builtin_inf() : b);
}

// Rounded down. It is how expf splits its argument.
NF_INLINE u32 nf_f32_fma_down(float a, float b, float c) {
  const double product = (double)a * b, sum = product + c, from_c = sum - product,
               error = (product - (sum - from_c)) + (c - from_c);
  const float near = sum == 0 ? -(float)(-product - c) : (float)sum;
  const u32 bits = nf_f32_result(near, false);
  return (near > sum) | ((near == sum) & (error < 0)) ? bits + (bits >> 31 ? 1 : -1) : bits;
}

// 2^x to within a rounding, with no branch and no call.
NF_INLINE float nf_exp2(float x) {
  const float bounded = x < -160 ? -160 : x > 130 ? 130 : x, shifted = bounded + 0x1.8p23F;
  const double f = (bounded - (shifted - 0x1.8p23F)) * 0.6931471805599453;
  const double rest =
      1 / 24.0 + f * (1 / 120.0 + f * (1 / 720.0 + f * (1 / 5040.0 + f * (1 / 40320.0))));
  const u64 biased = nf_f32_result(shifted, false) - 0x4b400000 + 1023;
  return (float)((1 + f * (1 + f * (0.5 + f * (1 / 6.0 + f * rest)))) *
                 nf_f64(biased << 52, false));
}

// Rounded to the nearest.
NF_INLINE u16 nf_to_bf16(u32 bits) {
  return bits << 1 > 0xff000000 ? 0x7fff : (u16)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

NF_INLINE u16 nf_to_f16(u32 bits) {
  const u32 size = bits & 0x7fffffff;
  const u32 subnormal = nf_f32_result(nf_f32(size, false) + 0.5F, false) - 0x3f000000,
            normal = (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13;
  const u32 own = size < 113U << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
  return size > 0x7f800000 ? 0x7fff : (u16)(bits >> 16 & 0x8000) | (u16)own;
}

#define NF_add(a, b) ((a) + (b))
#define NF_sub(a, b) ((a) - (b))
#define NF_mul(a, b) ((a) * (b))

#define NF_eq(a, b) ((a) == (b))
#define NF_ne(a, b) (((a) < (b)) | ((a) > (b)))
#define NF_lt(a, b) ((a) < (b))
#define NF_le(a, b) ((a) <= (b))
#define NF_gt(a, b) ((a) > (b))
#define NF_ge(a, b) ((a) >= (b))
#define NF_lo NF_lt
#define NF_ls NF_le
#define NF_hi NF_gt
#define NF_hs NF_ge
#define NF_equ(a, b) (!NF_ne(a, b))
#define NF_neu(a, b) ((a) != (b))
#define NF_ltu(a, b) (!NF_ge(a, b))
#define NF_leu(a, b) (!NF_gt(a, b))
#define NF_gtu(a, b) (!NF_le(a, b))
#define NF_geu(a, b) (!NF_lt(a, b))
#define NF_num(a, b) (!__builtin_isunordered(a, b))
#define NF_nan(a, b) __builtin_isunordered(a, b)

#define NF_and(a, b) ((a) & (b))
#define NF_or(a, b) ((a) | (b))
#define NF_xor(a, b) ((a) ^ (b))

// For testp, zero is normal.
#define NF_finite(x) __builtin_isfinite(x)
#define NF_infinite(x) (__builtin_isinf(x) != 0)
#define NF_number(x) (!__builtin_isnan(x))
#define NF_notanumber(x) __builtin_isnan(x)
#define NF_normal(x) (__builtin_isnormal(x) || (x) == 0)
#define NF_subnormal(x) (NF_finite(x) && !NF_normal(x))

// What `set` gives for true.
#define NF_TRUE_f32 0x3f800000U
#define NF_TRUE_f16 0x3c00U
#define NF_TRUE_bf16 0x3f80U
#define NF_TRUE_u16 0xffffU
#define NF_TRUE_s16 0xffffU
#define NF_TRUE_u32 0xffffffffU
#define NF_TRUE_s32 0xffffffffU
#define NF_TRUE_f16x2 0x3c003c00U
#define NF_TRUE_bf16x2 0x3f803f80U
#define nf_f16x2 nf_f16
#define nf_bf16x2 nf_bf16

#endif
