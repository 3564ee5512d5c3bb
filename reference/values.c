#include "reference/values.h"

#include <math.h>

// In the places of a float's oddities: the ends, and neighbours that are one number as floats.
static nf_bits special_integer(const nf_format *f, bool is_max, int which) {
  const int64_t exact = (int64_t)1 << (f->size == 8   ? 53
                                       : f->size == 4 ? 24
                                       : f->size == 2 ? 11
                                                      : 4);
  const int64_t half = (int64_t)1 << 4 * f->size;
  const int64_t table[NF_SPECIAL_COUNT] = {0,
                                           1,
                                           -1,
                                           2,
                                           -2,
                                           3,
                                           -3,
                                           exact,
                                           [11] = exact + 1,
                                           -exact,
                                           -exact - 1,
                                           [16] = half,
                                           -half,
                                           4,
                                           -4,
                                           half - 1,
                                           half / 2,
                                           half + 1,
                                           -half / 2 - 1,
                                           exact - 1,
                                           exact + 3};
  const bool is_highest = (which == NF_WINNING_INF || which == NF_WINNING_FINITE) == is_max;
  if (which == NF_WINNING_INF || which == NF_LOSING_INF)
    return nf_extreme(f, is_highest);
  if (which == NF_WINNING_FINITE || which == NF_LOSING_FINITE)
    return nf_extreme(f, is_highest) ^ 1;
  if (which == NF_NEGATIVE_ZERO)
    return f->is_unsigned ? f->sign : f->sign / 2;
  if (f->is_unsigned && which < NF_QUIET_NAN)
    return (nf_bits)which;
  return (nf_bits)(is_max || f->is_unsigned ? table[which] : -table[which]) & nf_all_bits(f);
}

nf_bits nf_special(const nf_format *f, bool is_max, int which) {
  if (f->is_integer)
    return special_integer(f, is_max, which);
  const nf_bits up = is_max ? 0 : f->sign, down = up ^ f->sign;
  const nf_bits binade = nf_least_normal(f), one = (f->sign >> 1) - binade;
  const nf_bits table[NF_SPECIAL_COUNT] = {
      0,
      up | one,
      down | one,
      up | (one + binade), // 2
      down | (one + binade),
      up | (one + binade + binade / 2), // 3
      down | (one + binade + binade / 2),
      nf_nan(f),
      up | f->top, // the winning infinity
      down | f->top,
      f->sign,             // -0
      f->sign | nf_nan(f), // what x86 makes of 0/0
      f->top + 1,          // signalling, lowest payload: truncation turns it into inf
      f->sign - 1,         // what CUDA makes of 0/0: rounding carries it into the sign
      up | nf_largest(f),
      down | nf_largest(f),
      up | 1, // the least subnormal
      down | 1,
      up | (one + 1), // one ulp beyond 1
      down | (one + 1),
      up | binade, // the least normal: FLT_MIN, mistaken for the lowest
      down | binade,
      up | (binade - 1),                // the largest subnormal
      f->sign | (f->top + 1),           // negative and signalling
      f->sign | (f->sign - 1),          // every bit set, as in a sentinel
      nf_nan(f) - (f->has_inf ? 1 : 0), // signalling, highest payload
  };
  return table[which];
}

nf_bits nf_draw_special(nf_rng *rng, const nf_format *f, bool is_max) {
  return nf_special(
      f, is_max, (int)nf_below(rng, nf_one_in(rng, 2) ? NF_NEGATIVE_ZERO + 2 : NF_SPECIAL_COUNT));
}

nf_bits nf_draw_rival(nf_rng *rng, const nf_format *f, nf_bits x) {
  const int64_t how = nf_below(rng, 6);
  return how == 0   ? x
         : how == 1 ? nf_negated(f, x)
         : how < 4  ? (x + 2 * (nf_bits)how - 5) & nf_all_bits(f)
                    : nf_draw_special(rng, f, true);
}

unsigned nf_classes(const nf_format *f, const void *elements, int64_t count) {
  unsigned classes = 0;
  for (int64_t i = 0; i < count && !f->is_integer; i++) {
    nf_bits x = nf_load(f->size, elements, i);
    if (nf_is_nan(f, x))
      classes |= NF_HOLDS_NAN | (x != nf_nan(f) ? NF_HOLDS_ODD_NAN : 0);
    else if (nf_is_inf(f, x))
      classes |= NF_HOLDS_INF;
    else if (x == f->sign)
      classes |= NF_HOLDS_NEGATIVE_ZERO;
    else if (nf_is_subnormal(f, x))
      classes |= NF_HOLDS_SUBNORMAL;
  }
  return classes;
}

unsigned nf_arithmetic_class(double x) {
  const double size = fabs(x);
  return isnan(x)                                                            ? NF_HOLDS_NAN
         : isinf(x)                                                          ? NF_HOLDS_INF
         : size > NF_MOST_ORDINARY || (size < NF_LEAST_ORDINARY && size > 0) ? NF_HOLDS_MAGNITUDE
                                                                             : 0;
}
