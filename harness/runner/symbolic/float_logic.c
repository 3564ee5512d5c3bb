// The ops on floats as ops on their bits. The bits of a NaN are as in ../runtime/floats.c.
#include "harness/runner/symbolic/expr.h"

static int exponent_bits(const nf_format *f) { return 8 * f->size - 1 - f->mantissa; }
static int64_t bias_of(const nf_format *f) { return (1 << (exponent_bits(f) - 1)) - 1; }

static nf_expr size_of(nf_exprs *g, nf_expr x) { return nf_extract(g, x, 0, nf_width(g, x) - 1); }
static nf_expr is_above(nf_exprs *g, nf_expr x, uint64_t bound) {
  return nf_less(g, false, nf_like(g, x, bound), x);
}

// In the order that has -0 below +0.
static nf_expr comes_before(nf_exprs *g, nf_expr a, nf_expr b) {
  const nf_expr x = size_of(g, a), y = size_of(g, b), b_is_positive = nf_not(g, nf_sign_of(g, b));
  return nf_select(g, nf_sign_of(g, a), nf_or(g, b_is_positive, nf_less(g, false, y, x)),
                   nf_and(g, b_is_positive, nf_less(g, false, x, y)));
}

static nf_expr test(nf_exprs *g, nf_expr_node n) {
  const nf_expr a = n.in[0], b = n.in[1];
  const nf_expr are_zeros =
                    nf_and(g, nf_equals(g, size_of(g, a), 0), nf_equals(g, size_of(g, b), 0)),
                has_nan = nf_or(g, nf_is_nan_as(g, n.detail, a), nf_is_nan_as(g, n.detail, b));
  return nf_and(g, nf_not(g, has_nan),
                n.op == NF_X_FLOAT_EQUAL ? nf_or(g, are_zeros, nf_equal(g, a, b))
                                         : nf_and(g, nf_not(g, are_zeros), comes_before(g, a, b)));
}

static nf_expr extreme(nf_exprs *g, nf_expr_node n) {
  const nf_format *f = &nf_formats[n.detail];
  const nf_expr a = n.in[0], b = n.in[1], a_is_nan = nf_is_nan_as(g, n.detail, a),
                b_is_nan = nf_is_nan_as(g, n.detail, b);
  const nf_expr low = n.value & NF_IS_MAX ? a : b, high = n.value & NF_IS_MAX ? b : a;
  const nf_expr b_wins = nf_or(g, nf_compare(g, NF_X_FLOAT_LESS, n.detail, low, high),
                               nf_and(g, nf_equals(g, low, f->sign), nf_equals(g, high, 0)));
  return nf_select(g, (n.value & NF_KEEPS_NAN ? nf_or : nf_and)(g, a_is_nan, b_is_nan),
                   n.detail == NF_F64 ? nf_with(g, NF_X_OR, b, nf_quiet_bit(f))
                                      : nf_like(g, a, f->sign - 1),
                   nf_select(g, nf_and(g, nf_not(g, b_is_nan), nf_or(g, a_is_nan, b_wins)), b, a));
}

// These two convert a magnitude that is finite, in as many bits as the wider type's has.

static nf_expr widen(nf_exprs *g, const nf_format *from, const nf_format *to, nf_expr size) {
  const int gained = to->mantissa - from->mantissa;
  const uint64_t rebias = (uint64_t)(bias_of(to) - bias_of(from));
  if (!rebias)
    return nf_with(g, NF_X_SHL, size, (uint64_t)gained);
  nf_expr result = nf_like(g, size, 0);
  for (int lead = 0; lead <= from->mantissa; lead++) { // a subnormal's highest bit, or a normal
    const uint64_t lack = (uint64_t)(from->mantissa - lead);
    result =
        nf_select(g, lack ? nf_extract(g, size, lead, 1) : is_above(g, size, (1ULL << lead) - 1),
                  nf_with(g, NF_X_ADD, nf_with(g, NF_X_SHL, size, (uint64_t)gained + lack),
                          (rebias - lack) << to->mantissa),
                  result);
  }
  return result;
}

// To the nearest, and to even at a half.
static nf_expr round_off(nf_exprs *g, nf_expr x, int dropped) {
  const nf_expr is_up = nf_and(g, nf_extract(g, x, dropped - 1, 1),
                               nf_or(g, nf_extract(g, x, dropped, 1),
                                     nf_not(g, nf_equals(g, nf_extract(g, x, 0, dropped - 1), 0))));
  return nf_apply(g, NF_X_ADD, 0, nf_with(g, NF_X_SHR, x, (uint64_t)dropped),
                  nf_resize(g, is_up, nf_width(g, x), false));
}

static nf_expr narrow(nf_exprs *g, const nf_format *from, const nf_format *to, nf_expr size) {
  const int lost = from->mantissa - to->mantissa, width = nf_width(g, size);
  const int64_t rebias = bias_of(from) - bias_of(to);
  if (!rebias)
    return round_off(g, size, lost);
  const nf_expr exponent = nf_extract(g, size, from->mantissa, exponent_bits(from)),
                significand = nf_concat(g, nf_literal(g, width - from->mantissa, 1),
                                        nf_extract(g, size, 0, from->mantissa));
  nf_expr subnormal = nf_like(g, size, 0);
  for (int below = 0; below <= to->mantissa; below++)
    subnormal = nf_select(g, nf_equals(g, exponent, (uint64_t)(rebias - below)),
                          round_off(g, significand, lost + 1 + below), subnormal);
  return nf_select(
      g, is_above(g, exponent, (uint64_t)rebias),
      round_off(g, nf_with(g, NF_X_SUB, size, (uint64_t)rebias << from->mantissa), lost),
      subnormal);
}

// To and from a double, a NaN keeps its sign and what fits of its payload.
static nf_expr converted_nan(nf_exprs *g, const nf_format *from, const nf_format *to, nf_expr x) {
  if (from->size < 8 && to->size < 8)
    return nf_literal(g, 8 * to->size, to->sign - 1);
  const int kept = from->mantissa < to->mantissa ? from->mantissa : to->mantissa;
  const nf_expr payload =
      nf_resize(g, nf_extract(g, x, from->mantissa - kept, kept), 8 * to->size - 1, false);
  return nf_concat(g, nf_sign_of(g, x),
                   nf_with(g, NF_X_OR,
                           nf_with(g, NF_X_SHL, payload, (uint64_t)(to->mantissa - kept)),
                           nf_nan(to)));
}

static nf_expr convert(nf_exprs *g, nf_expr_node n) {
  const nf_format *from = &nf_formats[n.detail], *to = &nf_formats[n.value & 0xff];
  const nf_expr x = n.in[0], size = size_of(g, x);
  const uint64_t beyond = n.value & NF_SATURATES ? nf_largest(to) : to->top;
  nf_expr result = size;
  if (to->size > from->size) {
    result = widen(g, from, to, nf_resize(g, size, n.width - 1, false));
    if (from->has_inf)
      result = nf_select(g, nf_equals(g, size, from->top), nf_like(g, result, beyond), result);
  } else if (to->size < from->size) {
    result = narrow(g, from, to, size);
    result = nf_select(g, is_above(g, result, nf_largest(to)), nf_literal(g, n.width - 1, beyond),
                       nf_extract(g, result, 0, n.width - 1));
  }
  return nf_select(g, nf_is_nan_as(g, n.detail, x), converted_nan(g, from, to, x),
                   nf_concat(g, nf_sign_of(g, x), result));
}

nf_expr nf_lower_float(nf_exprs *g, nf_expr_node n) {
  return n.op == NF_X_IS_NAN    ? is_above(g, size_of(g, n.in[0]), nf_formats[n.detail].top)
         : n.op == NF_X_EXTREME ? extreme(g, n)
         : n.op == NF_X_CONVERT ? convert(g, n)
                                : test(g, n);
}
