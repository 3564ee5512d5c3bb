// Arithmetic and conversions in every type and rounding. Where the PTX manual leaves the bits of a
// NaN open, they are those of compute capability 9.0.
#include "floats.h"

#include <fenv.h>
#include <math.h>

typedef struct {
  int width, mantissa;
  u64 top; // the largest magnitude that is not a NaN: infinity, where there is one
} format;

static const format formats[] = {
    [NF_f16] = {16, 10, 0x7c00},     [NF_bf16] = {16, 7, 0x7f80},
    [NF_e4m3] = {8, 3, 0x7e},        [NF_e5m2] = {8, 2, 0x7c},
    [NF_f32] = {32, 23, 0x7f800000}, [NF_f64] = {64, 52, 0x7ff0000000000000}};

static const u64 quiet_f64 = 1ULL << 51, invalid_f64 = 0xfff8000000000000;

static bool is_pair(nf_float_type type) { return type >= NF_f16x2 && type <= NF_e5m2x2; }
static nf_float_type half_of(nf_float_type type) { return is_pair(type) ? type - NF_f16x2 : type; }
static u64 sign_of(nf_float_type type) { return 1ULL << (formats[type].width - 1); }
static u64 magnitude(nf_float_type type, u64 bits) { return bits & (sign_of(type) - 1); }
static u64 canonical_nan(nf_float_type type) { return sign_of(type) - 1; }
static bool is_nan(nf_float_type type, u64 bits) {
  return magnitude(type, bits) > formats[type].top;
}
static int least_exponent(nf_float_type type) {
  return 2 - (int)(sign_of(type) >> (formats[type].mantissa + 1));
}

static u64 flush(nf_float_type type, unsigned modifiers, u64 bits) {
  return modifiers & NF_ftz && !(magnitude(type, bits) >> formats[type].mantissa)
             ? bits & sign_of(type)
             : bits;
}

static double value_of(nf_float_type type, u64 bits) {
  if (type == NF_e4m3) // it has the layout of a half, with another bias
    return is_nan(type, bits) ? NAN
                              : 256 * nf_f16((u16)((bits & 0x80) << 8 | (bits & 0x7f) << 7), false);
  return type == NF_f64    ? nf_f64(bits, false)
         : type == NF_f32  ? nf_f32((u32)bits, false)
         : type == NF_bf16 ? nf_bf16((u16)bits, false)
                           : nf_f16((u16)(type == NF_e5m2 ? bits << 8 : bits), false);
}

// Rounds significand * 2^exponent to the type.
static u64 round_parts(nf_float_type type, unsigned modifiers, bool is_negative, u64 significand,
                       int exponent) {
  const format f = formats[type];
  const u64 sign = is_negative ? sign_of(type) : 0;
  if (!significand)
    return sign;
  const int leading = exponent + 63 - __builtin_clzll(significand), least = least_exponent(type);
  // What is flushed is what would still be too small if it were rounded as a normal number.
  const int binade = leading < least && !(modifiers & NF_ftz) ? least : leading;
  const int drop = binade - f.mantissa - exponent;
  const u128 fixed = drop >= 64 + 64 ? 1
                     : drop > 64     ? significand >> (drop - 64) | 1
                                     : (u128)significand << (64 - drop);
  const u64 rest = (u64)fixed, half = 1ULL << 63;
  u64 kept = (u64)(fixed >> 64);
  const bool is_away = modifiers & (is_negative ? NF_rm : NF_rp),
             is_directed = modifiers & (NF_rz | NF_rm | NF_rp);
  kept += is_directed ? is_away && rest : rest > half || (rest == half && kept & 1);
  const s128 rounded = (s128)kept + (s128)(binade - least) * ((s128)1 << f.mantissa);
  if (modifiers & NF_ftz && rounded < (s128)1 << f.mantissa)
    return sign;
  const u64 largest = f.top - (type != NF_e4m3);
  if (rounded <= largest)
    return sign | (u64)rounded;
  return sign | (modifiers & NF_satfinite || (is_directed && !is_away) ? largest : f.top);
}

static u64 round_to(nf_float_type type, unsigned modifiers, double x) {
  if (modifiers & NF_sat)
    x = x > 1 ? 1 : x > 0 ? x : 0;
  if (isnan(x))
    return canonical_nan(type);
  if (modifiers & NF_relu && signbit(x))
    return 0;
  if (isinf(x) && !(modifiers & NF_satfinite))
    return formats[type].top | (x < 0 ? sign_of(type) : 0);
  const u64 bits = nf_f64_bits(x), fraction = bits << 12 >> 12;
  const int biased = (int)(bits << 1 >> 53);
  return round_parts(type, modifiers, bits >> 63, biased ? fraction | 1ULL << 52 : fraction,
                     (biased ? biased : 1) - 1075);
}

// Rounded to odd, so that rounding it again to a narrower type gives the right result.
static double sum_to_odd(double a, double b, unsigned modifiers) {
  const double sum = a + b, from_b = sum - a, error = (a - (sum - from_b)) + (b - from_b);
  if (sum == 0 && modifiers & NF_rm)
    return -(-a - b);
  if (!isfinite(sum) || error == 0 || nf_f64_bits(sum) & 1)
    return sum;
  return nf_f64(nf_f64_bits(sum) + ((error > 0) == (sum > 0) ? 1 : -1), false);
}

static double compute(nf_float_op op, double a, double b, double c) {
  switch (op) {
  case NF_FLOAT_add:
    return a + b;
  case NF_FLOAT_sub:
    return a - b;
  case NF_FLOAT_mul:
    return a * b;
  case NF_FLOAT_div:
    return a / b;
  case NF_FLOAT_rcp:
    return 1 / a;
  case NF_FLOAT_sqrt:
    return sqrt(a);
  case NF_FLOAT_rsqrt:
    return 1 / sqrt(a);
  case NF_FLOAT_sin:
    return sin(a);
  case NF_FLOAT_cos:
    return cos(a);
  case NF_FLOAT_lg2:
    return log2(a);
  case NF_FLOAT_ex2:
    return isfinite(a) ? exp2(fmin(a, 1000)) : exp2(a);
  case NF_FLOAT_tanh:
    return tanh(a);
  case NF_FLOAT_abs:
    return fabs(a);
  case NF_FLOAT_neg:
    return -a;
  default:
    return fma(a, b, c);
  }
}

// The .approx.ftz.f64 instructions work on the upper 32 bits of a double alone.
static u64 rough_f64(nf_float_op op, u64 a) {
  const double x = compute(op, nf_f64(a >> 32 << 32, true), 0, 0);
  return (isnan(x) ? canonical_nan(NF_f64) : flush(NF_f64, NF_ftz, nf_f64_bits(x))) >> 32 << 32;
}

static u64 arithmetic_f64(nf_float_op op, unsigned modifiers, u64 a, u64 b, u64 c) {
  if (modifiers & NF_approx && modifiers & NF_ftz)
    return rough_f64(op, a);
  const u64 by_rank[] = {op == NF_FLOAT_div ? a : b, c, op == NF_FLOAT_div ? b : a};
  for (int i = 0; i < 3; i++)
    if (is_nan(NF_f64, by_rank[i]))
      return by_rank[i] | quiet_f64;
  fesetround(modifiers & NF_rz   ? FE_TOWARDZERO
             : modifiers & NF_rm ? FE_DOWNWARD
             : modifiers & NF_rp ? FE_UPWARD
                                 : FE_TONEAREST);
  // Volatile, so that the work stays between the two changes of mode.
  const volatile double x = nf_f64(a, false), y = nf_f64(b, false), z = nf_f64(c, false);
  const volatile double result = compute(op, x, y, z);
  fesetround(FE_TONEAREST);
  return isnan(result) ? invalid_f64 : nf_f64_bits(result);
}

static u64 extreme(bool is_max, nf_float_type type, unsigned modifiers, u64 a, u64 b) {
  const u64 sign = sign_of(type), both_signs = modifiers & NF_xorsign ? (a ^ b) & sign : 0;
  if (modifiers & NF_xorsign)
    a &= ~sign, b &= ~sign;
  const int nans = is_nan(type, a) + is_nan(type, b);
  if (nans == 2 || (nans && modifiers & NF_NaN))
    return type == NF_f64 ? b | quiet_f64 : canonical_nan(type);
  const bool a_is_less = (a | b) & sign ? a > b : a < b;
  return both_signs | (is_nan(type, b) ? a : is_nan(type, a) || a_is_less == is_max ? b : a);
}

static u64 arithmetic(nf_float_op op, nf_float_type type, unsigned modifiers, u64 a, u64 b, u64 c) {
  if (op == NF_FLOAT_min || op == NF_FLOAT_max)
    return extreme(op == NF_FLOAT_max, type, modifiers, flush(type, modifiers, a),
                   flush(type, modifiers, b));
  if (type == NF_f64)
    return arithmetic_f64(op, modifiers, a, b, c);
  const double x = value_of(type, flush(type, modifiers, a)),
               z = value_of(type, flush(type, modifiers, c));
  const double y = value_of(type, flush(type, modifiers, b));
  // A double holds the product of two floats exactly, and enough of a quotient or a root.
  return round_to(type, modifiers,
                  op == NF_FLOAT_add                         ? sum_to_odd(x, y, modifiers)
                  : op == NF_FLOAT_sub                       ? sum_to_odd(x, -y, modifiers)
                  : op == NF_FLOAT_fma || op == NF_FLOAT_mad ? sum_to_odd(x * y, z, modifiers)
                  : op == NF_FLOAT_div                       ? nf_quotient(x, y, modifiers)
                                                             : compute(op, x, y, z));
}

u64 nf_ptx_float(nf_float_op op, nf_float_type type, unsigned modifiers, u64 a, u64 b, u64 c) {
  if (!is_pair(type))
    return arithmetic(op, type, modifiers, a, b, c);
  return arithmetic(op, half_of(type), modifiers, (u16)a, (u16)b, (u16)c) |
         arithmetic(op, half_of(type), modifiers, a >> 16, b >> 16, c >> 16) << 16;
}

// In shared memory, a GPU loops around an ordinary add; elsewhere the memory system adds.
u64 nf_ptx_atomic_sum(nf_float_type type, bool is_shared, u64 old, u64 added) {
  if (type == NF_f64 && !is_shared && (is_nan(type, old) || is_nan(type, added)))
    return is_nan(type, added) ? added : old;
  return nf_ptx_float(NF_FLOAT_add, type, type == NF_f32 && !is_shared ? NF_ftz : 0, added, old, 0);
}

static double whole(double x, unsigned modifiers) {
  return modifiers & NF_rzi   ? trunc(x)
         : modifiers & NF_rmi ? floor(x)
         : modifiers & NF_rpi ? ceil(x)
                              : nearbyint(x);
}

// In a conversion, .ftz is about floats of 32 bits alone.
static unsigned for_type(nf_float_type type, unsigned modifiers) {
  return type == NF_f32 ? modifiers : modifiers & ~(unsigned)NF_ftz;
}

// To and from a double, a NaN keeps its sign and what fits of its payload.
static u64 carry_nan(nf_float_type to, nf_float_type from, u64 a) {
  const u64 payload = a << (64 - formats[from].mantissa) | 1ULL << 63;
  return (a & sign_of(from) ? sign_of(to) : 0) | formats[to].top |
         payload >> (64 - formats[to].mantissa);
}

static u64 convert(nf_float_type to, nf_float_type from, unsigned modifiers, bool to_whole, u64 a) {
  if (is_nan(from, a) && (to == NF_f64 || from == NF_f64) && !(modifiers & NF_sat))
    return carry_nan(to, from, modifiers & NF_ftz && from == NF_f32 ? canonical_nan(from) : a);
  const double x = value_of(from, to == NF_f16 ? a : flush(from, for_type(from, modifiers), a));
  return round_to(to, for_type(to, modifiers), to_whole ? whole(x, modifiers) : x);
}

u64 nf_ptx_convert(nf_float_type to, nf_float_type from, unsigned modifiers, bool to_whole, u64 a,
                   u64 b) {
  if (!is_pair(to))
    return convert(to, from, modifiers, to_whole, a);
  if (is_pair(from)) {
    const int width = formats[half_of(from)].width;
    b = a & nf_low_bits((u32)width);
    a >>= width;
  }
  return convert(half_of(to), half_of(from), modifiers, false, a) << formats[half_of(to)].width |
         convert(half_of(to), half_of(from), modifiers, false, b);
}

u32 nf_ptx_widen_bytes(nf_float_type from, u16 pair) {
  static u16 tables[2][256];
  u16 *halves = tables[from == NF_e5m2x2];
  if (!halves[255])
    for (u32 i = 0; i < 256; i++)
      halves[i] = (u16)convert(NF_f16, half_of(from), 0, false, i);
  return (u32)halves[pair >> 8] << 16 | halves[pair & 255];
}

u32 nf_ptx_to_tf32(u32 a, unsigned modifiers, bool ties_away) {
  enum { UNIT = 1 << 13, INFINITE = 0x7f800000 };
  if (is_nan(NF_f32, a) && !ties_away)
    return 0x7fffe000;
  if (modifiers & NF_relu && a >> 31)
    return 0;
  if ((a & INFINITE) != INFINITE && !(modifiers & NF_rz))
    a += UNIT / 2 - (!ties_away && !(a & UNIT));
  return (a & -UNIT) - (modifiers & NF_satfinite && (a & INFINITE) == INFINITE ? UNIT : 0);
}

u64 nf_ptx_from_integer(nf_float_type to, unsigned modifiers, s128 a) {
  if (modifiers & NF_sat)
    a = a > 0;
  return round_parts(to, modifiers, a < 0, (u64)(a < 0 ? -a : a), 0);
}

u64 nf_ptx_to_integer(int width, bool is_signed, nf_float_type from, unsigned modifiers, u64 a) {
  if (is_nan(from, a))
    return from == NF_f64 || width == 64 ? 1ULL << (width - 1) : 0;
  const double x = whole(value_of(from, flush(from, for_type(from, modifiers), a)), modifiers);
  const s128 near = fabs(x) < 0x1p62 ? (s64)x : (s128)fmax(fmin(x, 0x1p65), -0x1p65);
  return (u64)nf_clamp(near, width, is_signed);
}
