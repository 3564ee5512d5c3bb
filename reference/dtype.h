// The element types, handled as bits so that no compiler flag or FPU mode can
// change an answer.
#ifndef NF_DTYPE_H
#define NF_DTYPE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// One element of any dtype, in the low bits.
typedef uint64_t nf_bits;

typedef enum {
  NF_F32,
  NF_F64,
  NF_F16,
  NF_BF16,
  NF_F8E4M3,
  NF_F8E5M2,
  NF_I8,
  NF_I16,
  NF_I32,
  NF_I64,
  NF_U8,
  NF_U16,
  NF_U32,
  NF_U64,
  NF_DTYPE_COUNT
} nf_dtype;
enum { NF_FLOAT_COUNT = NF_I8, NF_FLOATS = (1 << NF_FLOAT_COUNT) - 1 };

typedef struct {
  const char *name;
  const char *long_name; // as NumPy, ml_dtypes and PyTorch spell it
  int size;              // bytes
  int mantissa;          // stored bits
  bool has_inf;
  nf_bits sign; // the sign bit
  nf_bits top;  // the largest magnitude that is not a NaN: inf, where there is one
  bool is_integer, is_unsigned;
} nf_format;

extern const nf_format nf_formats[NF_DTYPE_COUNT];

static inline nf_bits nf_magnitude(const nf_format *f, nf_bits x) { return x & (f->sign - 1); }
static inline bool nf_is_negative(const nf_format *f, nf_bits x) {
  return (x & f->sign) && !f->is_unsigned;
}
static inline bool nf_is_nan(const nf_format *f, nf_bits x) { return nf_magnitude(f, x) > f->top; }
static inline bool nf_is_zero(const nf_format *f, nf_bits x) {
  return !(f->is_integer ? x : nf_magnitude(f, x));
}
static inline nf_bits nf_all_bits(const nf_format *f) { return f->sign | (f->sign - 1); }
static inline nf_bits nf_least_normal(const nf_format *f) { return (nf_bits)1 << f->mantissa; }
static inline nf_bits nf_largest(const nf_format *f) { return f->top - f->has_inf; }
static inline nf_bits nf_quiet_bit(const nf_format *f) { return nf_least_normal(f) >> 1; }

static inline bool nf_is_inf(const nf_format *f, nf_bits x) {
  return f->has_inf && nf_magnitude(f, x) == f->top;
}
static inline bool nf_is_subnormal(const nf_format *f, nf_bits x) {
  return !f->is_integer && !nf_is_zero(f, x) && nf_magnitude(f, x) < nf_least_normal(f);
}
static inline bool nf_is_signalling(const nf_format *f, nf_bits x) {
  return nf_is_nan(f, x) && !(x & nf_quiet_bit(f));
}
// The NaN that the text "nan" stands for.
static inline nf_bits nf_nan(const nf_format *f) {
  return f->has_inf ? f->top | nf_quiet_bit(f) : f->top + 1;
}

// Numbers ascend as their keys do, with -0 just below +0. NaNs lie beyond the infinities.
static inline uint64_t nf_key(const nf_format *f, nf_bits x) {
  return x ^ (f->is_unsigned ? 0 : f->sign) ^ (!f->is_integer && x & f->sign ? f->sign - 1 : 0);
}
static inline nf_bits nf_of_key(const nf_format *f, uint64_t key) {
  return key ^ (f->is_unsigned ? 0 : f->sign) ^ (f->is_integer || key & f->sign ? 0 : f->sign - 1);
}
// The highest or the lowest number, infinities included.
static inline nf_bits nf_extreme(const nf_format *f, bool is_highest) {
  return f->is_integer ? nf_of_key(f, is_highest ? nf_all_bits(f) : 0)
                       : (is_highest ? 0 : f->sign) | f->top;
}
// An integer wraps around.
static inline nf_bits nf_negated(const nf_format *f, nf_bits x) {
  return f->is_integer ? -x & nf_all_bits(f) : x ^ f->sign;
}
static inline nf_bits nf_absolute_value(const nf_format *f, nf_bits x) {
  return nf_is_negative(f, x) ? nf_negated(f, x) : x;
}

// For a target that takes no NaN, 2 with its sign stands for one.
static inline nf_bits nf_without_nan(const nf_format *f, nf_bits x) {
  return nf_is_nan(f, x) ? (x & f->sign) | f->sign >> 1 : x;
}

// Element i of an array whose elements have `size` bytes.
static inline nf_bits nf_load(int size, const void *array, int64_t i) {
  switch (size) {
  case 1:
    return ((const uint8_t *)array)[i];
  case 2:
    return ((const uint16_t *)array)[i];
  case 4:
    return ((const uint32_t *)array)[i];
  default:
    return ((const uint64_t *)array)[i];
  }
}

static inline void nf_store(int size, void *array, int64_t i, nf_bits x) {
  switch (size) {
  case 1:
    ((uint8_t *)array)[i] = (uint8_t)x;
    break;
  case 2:
    ((uint16_t *)array)[i] = (uint16_t)x;
    break;
  case 4:
    ((uint32_t *)array)[i] = (uint32_t)x;
    break;
  default:
    ((uint64_t *)array)[i] = x;
  }
}

// For loops over many elements: compiled twice, and chosen by what the processor has.
#ifdef __x86_64__
#define NF_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define NF_VECTORIZED
#endif

// Calls `function(size, ...)` with a constant size, so that its loads and stores are plain ones.
#define NF_ALWAYS_INLINE __attribute__((always_inline)) static inline
#define NF_BY_SIZE(function, size, ...)                                                            \
  ((size) == 1   ? function(1, __VA_ARGS__)                                                        \
   : (size) == 2 ? function(2, __VA_ARGS__)                                                        \
   : (size) == 4 ? function(4, __VA_ARGS__)                                                        \
                 : function(8, __VA_ARGS__))

void nf_fill(int size, void *array, int64_t count, nf_bits x);

// Exact for floats; a NaN keeps only its sign.
double nf_to_double(const nf_format *f, nf_bits x);

// Rounds to nearest even. False if `value` overflows, or is an infinity that `f` lacks.
bool nf_from_double(const nf_format *f, double value, nf_bits *x);
// The same, but what is beyond the range gives its end.
nf_bits nf_nearest(const nf_format *f, double value);

#endif
