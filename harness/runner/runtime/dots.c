// Products are exact, and are not normalized. They and the sum so far are aligned to the largest of
// their exponents, cut to a fixed number of fraction bits, and added at once.
#include "dots.h"

#include "floats.h"

#include <math.h>
#include <stddef.h>

enum { FRACTION_BITS = 25, FP8_FRACTION_BITS = 13, LEAST_ALIGNMENT = -133, OF_ZERO = -1000 };
enum { AT_ONCE = 4 }; // columns
typedef float floats __attribute__((vector_size(4 * AT_ONCE)));
typedef s32 ints __attribute__((vector_size(4 * AT_ONCE)));

// A subnormal has the least exponent, and a significand below 1.
typedef struct {
  float significand;
  s32 exponent;
} parts;

NF_INLINE parts split_fields(u32 bits, int exponent_bits, int mantissa, bool has_infinity) {
  const u32 top = (1U << exponent_bits) - 1, biased = bits >> mantissa & top,
            fraction = bits & ((1U << mantissa) - 1);
  const float sign = bits >> (exponent_bits + mantissa) & 1 ? -1 : 1;
  if (biased == top && (has_infinity || fraction + 1 == 1U << mantissa))
    return (parts){fraction ? NAN : sign * INFINITY, 0};
  return (parts){sign * (float)(s32)(fraction | (u32)(biased != 0) << mantissa) /
                     (float)(1 << mantissa),
                 biased | fraction ? (s32)(biased + !biased) - (s32)(top / 2) : OF_ZERO};
}

NF_INLINE parts split(nf_element_type type, u64 bits) {
  switch (type) {
  case NF_ELEMENT_f16:
    return split_fields((u32)bits, 5, 10, true);
  case NF_ELEMENT_bf16:
    return split_fields((u32)bits, 8, 7, true);
  case NF_ELEMENT_tf32:
    return split_fields((u32)bits >> 13, 8, 10, true);
  case NF_ELEMENT_e4m3:
    return split_fields((u32)bits, 4, 3, false);
  case NF_ELEMENT_e5m2:
    return split_fields((u32)bits, 5, 2, true);
  default:
    return split_fields((u32)bits, 8, 23, true);
  }
}

static s64 integer_of(nf_element_type type, u64 bits) {
  const u32 unused = 64 - nf_element_bits(type);
  return type == NF_ELEMENT_u4 || type == NF_ELEMENT_u8 ? (s64)bits
                                                        : (s64)(bits << unused) >> unused;
}

double nf_element_value(nf_element_type type, u64 bits) {
  if (type >= NF_ELEMENT_f64)
    return type == NF_ELEMENT_f64 ? nf_f64(bits, false) : (double)integer_of(type, bits);
  return ldexp(split(type, bits).significand, split(type, bits).exponent);
}

// An f16 is rounded to the nearest, and an f32 toward zero. A zero is always positive.
NF_INLINE u64 round_sum(nf_element_type type, double x, int mantissa) {
  if (type == NF_ELEMENT_f16) {
    const u64 bits = x != x ? 0x7fff : nf_ptx_convert(NF_f16, NF_f64, 0, false, nf_f64_bits(x), 0);
    return bits == 0x8000 ? 0 : bits;
  }
  if (fabs(x) < 0x1p-126) {
    const double least = ldexp(1, -126 - mantissa);
    return nf_f32_result((float)(trunc(x / least) * least + 0.0), false);
  }
  const u64 kept = nf_f64_bits(x) >> (52 - mantissa) << (52 - mantissa);
  return nf_f32_result((float)nf_f64(kept, false), false);
}

typedef struct {
  floats significands[NF_MOST_DEPTH];
  ints exponents[NF_MOST_DEPTH];
} columns;

NF_INLINE ints greater(ints a, ints b) { return (a & (a > b)) | (b & (a <= b)); }

// In units of 2^`unit`, cut toward zero.
NF_INLINE ints aligned(floats significand, ints exponent, ints unit) {
  const ints scale = (greater(exponent - unit, (ints){0} - 8) + 127) << 23;
  return __builtin_convertvector(significand * (floats)scale, ints);
}

static void add_products(const parts *row, const columns *b, u32 first, u32 end,
                         nf_element_type type, int fraction_bits, u64 *sums) {
  floats own = {0};
  ints own_exponent = {0};
  for (int j = 0; j < AT_ONCE; j++) {
    const parts sum = split(type, sums[j]);
    own[j] = sum.significand, own_exponent[j] = sum.exponent;
  }
  ints top = greater(own_exponent, (ints){0} + LEAST_ALIGNMENT), total = {0};
  for (u32 i = first; i < end; i++)
    top = greater(top, b->exponents[i] + row[i].exponent);
  const ints unit = top - fraction_bits;
  floats special = own; // it is finite unless the result is not
  for (u32 i = first; i < end; i++) {
    const floats product = b->significands[i] * row[i].significand;
    special += product;
    total += aligned(product, b->exponents[i] + row[i].exponent, unit);
  }
  const ints before = aligned(own, own_exponent, unit);
  for (int j = 0; j < AT_ONCE; j++) {
    const double sum = ((double)total[j] + before[j]) * nf_f64((u64)(unit[j] + 1023) << 52, false);
    sums[j] = round_sum(type, isfinite(special[j]) ? sum : special[j],
                        fraction_bits < 23 ? fraction_bits : 23);
  }
}

// mma has no hardware for 8-bit floats. They are made halves, whose even pairs go first.
// The sum so far is added last, by an ordinary addition.
static bool goes_by_halves(const nf_product *p) {
  return nf_element_bits(p->a) == 8 && !p->is_of_warpgroup;
}

NF_INLINE parts factor(const nf_product *p, nf_element_type type, const u64 *line, u32 i) {
  if (!goes_by_halves(p))
    return split(type, line[i]);
  const u32 half = p->k / 2, at = i % half / 2 * 4 + i / half * 2 + i % 2;
  const nf_float_type pair = type == NF_ELEMENT_e4m3 ? NF_e4m3x2 : NF_e5m2x2;
  return split(NF_ELEMENT_f16, (u16)nf_ptx_widen_bytes(pair, (u16)line[at]));
}

static void multiply_floats(const nf_product *p, const u64 *a, const u64 *b, u64 *sums) {
  static parts rows[NF_MOST_ROWS][NF_MOST_DEPTH];
  const u32 step = p->takes_two_steps || goes_by_halves(p) ? p->k / 2 : p->k;
  const int fraction_bits =
      nf_element_bits(p->a) == 8 && p->is_of_warpgroup ? FP8_FRACTION_BITS : FRACTION_BITS;
  for (u32 row = 0; row < p->m; row++) {
    for (u32 i = 0; i < p->k; i++) {
      rows[row][i] = factor(p, p->a, &a[(size_t)row * p->k], i);
      rows[row][i].significand *= p->is_negated ? -1 : 1;
    }
  }
  for (u32 first = 0; first < p->n; first += AT_ONCE) {
    columns some;
    for (u32 j = 0; j < AT_ONCE; j++) {
      for (u32 i = 0; i < p->k; i++) {
        const parts each = factor(p, p->b, &b[(size_t)(first + j) * p->k], i);
        some.significands[i][j] = each.significand, some.exponents[i][j] = each.exponent;
      }
    }
    for (u32 row = 0; row < p->m; row++) {
      u64 *own = &sums[row * p->n + first], fresh[AT_ONCE] = {0};
      for (u32 i = 0; i < p->k; i += step)
        add_products(rows[row], &some, i, i + step, p->sum, fraction_bits,
                     goes_by_halves(p) ? fresh : own);
      for (int j = 0; goes_by_halves(p) && j < AT_ONCE; j++)
        own[j] = nf_ptx_float(NF_FLOAT_add, p->sum == NF_ELEMENT_f16 ? NF_f16 : NF_f32, 0, fresh[j],
                              own[j], 0);
    }
  }
}

static u64 add_exactly(const nf_product *p, const u64 *row, const u64 *column, u64 sum) {
  if (p->sum == NF_ELEMENT_f64) {
    for (u32 i = 0; i < p->k; i++)
      sum = nf_f64_result(fma(nf_f64(row[i], false), nf_f64(column[i], false), nf_f64(sum, false)),
                          NF_FLOAT_fma, row[i], column[i], sum);
    return sum;
  }
  s64 total = (s32)sum;
  for (u32 i = 0; i < p->k; i++)
    total += integer_of(p->a, row[i]) * integer_of(p->b, column[i]);
  return (u32)(p->saturates ? nf_clamp(total, 32, true) : total);
}

bool nf_has_multiplied_tf32;

void nf_multiply(const nf_product *p, const u64 *a, const u64 *b, u64 *sums) {
  nf_has_multiplied_tf32 |= p->a == NF_ELEMENT_tf32;
  if (p->sum < NF_ELEMENT_f64)
    multiply_floats(p, a, b, sums);
  for (size_t i = 0; p->sum >= NF_ELEMENT_f64 && i < (size_t)p->m * p->n; i++)
    sums[i] = add_exactly(p, &a[i / p->n * p->k], &b[i % p->n * p->k], sums[i]);
}
