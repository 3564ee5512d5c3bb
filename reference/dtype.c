#include "reference/dtype.h"

#include <math.h>

const nf_format nf_formats[NF_DTYPE_COUNT] = {
    [NF_F32] = {"f32", "float32", 4, 23, true, 0x80000000, 0x7f800000},
    [NF_F64] = {"f64", "float64", 8, 52, true, 0x8000000000000000, 0x7ff0000000000000},
    [NF_F16] = {"f16", "float16", 2, 10, true, 0x8000, 0x7c00},
    [NF_BF16] = {"bf16", "bfloat16", 2, 7, true, 0x8000, 0x7f80},
    [NF_F8E4M3] = {"f8e4m3", "float8_e4m3fn", 1, 3, false, 0x80, 0x7e},
    [NF_F8E5M2] = {"f8e5m2", "float8_e5m2", 1, 2, true, 0x80, 0x7c},
    [NF_I8] = {"i8", "int8", 1, 0, false, 0x80, 0x7f, true, false},
    [NF_I16] = {"i16", "int16", 2, 0, false, 0x8000, 0x7fff, true, false},
    [NF_I32] = {"i32", "int32", 4, 0, false, 0x80000000, 0x7fffffff, true, false},
    [NF_I64] = {"i64", "int64", 8, 0, false, 0x8000000000000000, 0x7fffffffffffffff, true, false},
    [NF_U8] = {"u8", "uint8", 1, 0, false, 0x80, 0x7f, true, true},
    [NF_U16] = {"u16", "uint16", 2, 0, false, 0x8000, 0x7fff, true, true},
    [NF_U32] = {"u32", "uint32", 4, 0, false, 0x80000000, 0x7fffffff, true, true},
    [NF_U64] = {"u64", "uint64", 8, 0, false, 0x8000000000000000, 0x7fffffffffffffff, true, true},
};

void nf_fill(int size, void *array, int64_t count, nf_bits x) {
  enum { CHUNK = 4096 }; // elements; copying from a chunk that stays in the cache
  if (count > 0)
    nf_store(size, array, 0, x);
  for (int64_t done = 1, part; done < count; done += part) {
    part = done < CHUNK ? done : CHUNK;
    if (part > count - done)
      part = count - done;
    memcpy((char *)array + done * size, array, (size_t)(part * size));
  }
}

// The exponent of the least normal number.
static int least_exponent(const nf_format *f) {
  int exponent_bits = 8 * f->size - 1 - f->mantissa;
  return 2 - (1 << (exponent_bits - 1));
}

double nf_to_double(const nf_format *f, nf_bits x) {
  double sign = nf_is_negative(f, x) ? -1 : 1;
  if (f->is_integer)
    return sign * (double)nf_absolute_value(f, x);
  if (nf_is_nan(f, x))
    return copysign(NAN, sign);
  if (nf_is_inf(f, x))
    return sign * INFINITY;
  int field = (int)(nf_magnitude(f, x) >> f->mantissa);
  nf_bits digits = x & (nf_least_normal(f) - 1);
  int exponent = least_exponent(f);
  if (field == 0)
    return digits ? sign * ldexp((double)digits, exponent - f->mantissa) : sign * 0;
  const uint64_t bits = (uint64_t)(exponent + field - 1 + 1023) << 52 | digits
                                                                            << (52 - f->mantissa);
  double magnitude;
  memcpy(&magnitude, &bits, sizeof magnitude);
  return sign * magnitude;
}

static bool integer_from_double(const nf_format *f, double value, nf_bits *x) {
  value = nearbyint(value);
  const bool fits = value >= (f->is_unsigned ? 0 : -(double)f->sign) &&
                    value < (f->is_unsigned ? 2 : 1) * (double)f->sign;
  *x = !fits ? 0 : value < 0 ? nf_negated(f, (nf_bits)-value) : (nf_bits)value;
  return fits;
}

nf_bits nf_nearest(const nf_format *f, double value) {
  nf_bits x;
  return nf_from_double(f, value, &x) ? x : nf_extreme(f, value > 0);
}

bool nf_from_double(const nf_format *f, double value, nf_bits *x) {
  if (f->is_integer)
    return integer_from_double(f, value, x);
  nf_bits sign = signbit(value) ? f->sign : 0;
  if (isnan(value) || isinf(value)) {
    *x = sign | (isnan(value) ? nf_nan(f) : f->top);
    return isnan(value) || f->has_inf;
  }
  int exponent = value == 0 ? least_exponent(f) : ilogb(value);
  if (exponent < least_exponent(f))
    exponent = least_exponent(f);
  // The leading digit, and a carry out of the rounding, both add to the exponent field.
  nf_bits digits = (nf_bits)nearbyint(ldexp(fabs(value), f->mantissa - exponent));
  nf_bits magnitude = ((nf_bits)(exponent - least_exponent(f)) << f->mantissa) + digits;
  *x = sign | magnitude;
  return magnitude <= nf_largest(f);
}
