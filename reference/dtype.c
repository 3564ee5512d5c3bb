#include "reference/dtype.h"

#include <math.h>

const nf_format nf_formats[NF_DTYPE_COUNT] = {
    [NF_F32] = {"f32", "float32", 4, 23, true, 0x80000000, 0x7f800000},
    [NF_F64] = {"f64", "float64", 8, 52, true, 0x8000000000000000, 0x7ff0000000000000},
    [NF_F16] = {"f16", "float16", 2, 10, true, 0x8000, 0x7c00},
    [NF_BF16] = {"bf16", "bfloat16", 2, 7, true, 0x8000, 0x7f80},
    [NF_F8E4M3] = {"f8e4m3", "float8_e4m3fn", 1, 3, false, 0x80, 0x7e},
    [NF_F8E5M2] = {"f8e5m2", "float8_e5m2", 1, 2, true, 0x80, 0x7c},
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
  if (nf_is_nan(f, x))
    return copysign(NAN, sign);
  if (nf_is_inf(f, x))
    return sign * INFINITY;
  int field = (int)(nf_magnitude(f, x) >> f->mantissa);
  nf_bits digits = x & (nf_least_normal(f) - 1);
  int exponent = least_exponent(f);
  if (field > 0) {
    digits |= nf_least_normal(f);
    exponent += field - 1;
  }
  return sign * ldexp((double)digits, exponent - f->mantissa);
}

bool nf_from_double(const nf_format *f, double value, nf_bits *x) {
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
