#include "harness/case/tensor_rule.h"

#include <math.h>

bool nf_is_within(const nf_bounds *b, double x) {
  bool is = isnan(x)   ? b->has_nan
            : isinf(x) ? (x > 0 ? b->has_inf : b->has_minus_inf)
                       : x >= b->low && x <= b->high && b->kind != NF_LISTED;
  for (int i = 0; !is && i < b->single_count; i++)
    is = x == b->singles[i];
  return is;
}

nf_number nf_number_near(const nf_format *f, double x) {
  return f->is_integer ? nf_number_of(f, nf_nearest(f, isnan(x) ? 0 : x)) : (nf_number){x};
}

nf_number nf_bring_within(const nf_bounds *b, double x) {
  const double finite = isfinite(x) || b->kind == NF_IN_RANGE ? x : isnan(x) ? 1 : copysign(2, x);
  return nf_number_near(&b->format,
                        b->kind == NF_LISTED ? b->singles[0] : fmin(fmax(finite, b->low), b->high));
}

static double uniform(nf_rng *rng) { return (double)(nf_random(rng) >> 11) * 0x1p-53; }

// Nearly: a sum of four uniform numbers.
static double normal(nf_rng *rng) {
  const uint64_t r = nf_random(rng);
  return ((double)((r & 0xffff) + (r >> 16 & 0xffff) + (r >> 32 & 0xffff) + (r >> 48)) - 131070) *
         (1.0 / 37837);
}

// The numbers that each place draws are apart from those of all others.
static nf_rng rng_at(uint64_t seed, int64_t place) {
  return (nf_rng){seed + (uint64_t)place * 0xd1342543de82ef95};
}

static int64_t draw_exponent(nf_row_level level, int least, int top, nf_rng *rng) {
  const bool is_at_end = nf_one_in(rng, 2);
  switch (level) {
  case NF_MODERATE_LEVEL:
    return 5 + nf_below(rng, 4);
  case NF_LARGE_LEVEL:
    return 8 + nf_below_log(rng, 13);
  case NF_TINY_LEVEL:
    return is_at_end ? least + nf_below_log(rng, 12) : least / 2 - 8 + nf_below(rng, -least / 2);
  case NF_EXTREME_LEVEL:
    return is_at_end ? top - nf_below_log(rng, top) : top / 2 - 4 + nf_below(rng, 8);
  default:
    return nf_below(rng, 41) - 20;
  }
}

static double draw_size(const nf_tensor_rule *t, nf_rng *rng) {
  const nf_format *f = &t->bounds.format;
  const int top = ilogb(nf_to_double(f, nf_largest(f))),
            least = ilogb(nf_to_double(f, nf_least_normal(f)));
  const int exponent = (int)nf_min(draw_exponent(t->style.level, least, top, rng), top - 1);
  return fmin(ldexp(nf_one_in(rng, 2) ? 1 : 1 + uniform(rng), exponent),
              fmax(fabs(t->bounds.low), fabs(t->bounds.high)));
}

static int64_t draw_place(int64_t n, nf_rng *rng) {
  switch (nf_below(rng, 6)) {
  case 0:
    return 0;
  case 1:
    return nf_draw_near_tile(rng, n) - 1;
  case 2:
    return n - nf_draw_near_tile(rng, n);
  case 3:
    return nf_below(rng, n);
  default:
    return n - 1;
  }
}

static int64_t draw_near_end(int64_t n, nf_rng *rng) {
  return n - 1 - nf_below_log(rng, n / 16 + 1);
}

nf_tensor_rule nf_draw_tensor_rule(const nf_bounds *bounds, nf_tensor_style style, bool is_typical,
                                   int64_t count, int64_t length, nf_rng *rng) {
  nf_tensor_rule t = {*bounds, style, count, length, nf_random(rng), is_typical};
  if (bounds->format.is_integer) {
    t.is_small = nf_one_in(rng, 2);
    t.has_singles = style.integers != NF_HIGHEST && nf_one_in(rng, 2);
    t.is_padding_high = nf_one_in(rng, 2);
    t.run = style.integers == NF_IN_RUNS ? nf_draw_near_tile(rng, count) : 1;
    t.padding = style.integers == NF_SINGLES_FIRST ? draw_near_end(length, rng) : 0;
    if (bounds->kind == NF_OFFSETS && style.integers == NF_HIGHEST)
      t.style.integers = NF_SPREAD;
    return t;
  }
  t.chosen_row = draw_place(count / length, rng);
  t.are_alike = is_typical ? !nf_one_in(rng, 4) : nf_one_in(rng, 2);
  t.plants_in_all = style.plant >= NF_MASKED_START ? t.are_alike : nf_one_in(rng, 4);
  t.size = draw_size(&t, rng);
  return t;
}

static void draw_mask(const nf_tensor_rule *t, nf_row_rule *r, nf_rng *rng) {
  static const double finite_masks[] = {-1e4, -5e4, -1e9, -1e30, -INFINITY, -INFINITY};
  enum { START = -1, END, ALL_BUT_ONE, ALL, AT_RANDOM, WAYS };
  const int64_t n = t->length,
                way = t->style.plant == NF_MASKED_ELSEWHERE ? nf_below(rng, WAYS) : START,
                edge =
                    t->is_typical || nf_one_in(rng, 2) ? draw_near_end(n, rng) : draw_place(n, rng);
  r->planted = t->style.plant == NF_MASKED_START_FINITE || !t->bounds.has_minus_inf
                   ? fmax(finite_masks[nf_below(rng, NF_COUNT(finite_masks))], t->bounds.low)
                   : -INFINITY;
  r->from = way == END ? n - edge : way == ALL_BUT_ONE ? edge : 0;
  r->to = way == START ? edge : way == ALL_BUT_ONE ? edge + 1 : n;
  r->is_outside = way == ALL_BUT_ONE;
  r->is_at_random = way == AT_RANDOM;
}

static void draw_plant(const nf_tensor_rule *t, nf_row_rule *r, nf_rng *rng) {
  r->from = draw_place(t->length, rng);
  r->to = r->from + 1;
  const double sign = nf_one_in(rng, t->style.plant == NF_ONE_OUTLIER ? 3 : 2) ? -1 : 1;
  r->planted = t->style.plant == NF_ONE_NAN        ? NAN
               : t->style.plant == NF_ONE_INFINITY ? sign * INFINITY
               : t->style.style == NF_NEAR_TIES    ? 1.125
                                                   : sign * draw_size(t, rng);
}

nf_row_rule nf_row_rule_of(const nf_tensor_rule *t, int64_t row) {
  const nf_bounds *b = &t->bounds;
  nf_row_rule r = {NF_NORMAL};
  if (b->format.is_integer)
    return r;
  nf_rng rng = rng_at(~t->seed, row);
  r.size = t->are_alike ? t->size : draw_size(t, &rng);
  if (t->are_alike || row == t->chosen_row || nf_one_in(&rng, 2))
    r.style = t->style.style;
  r.spread = ldexp(1, -2 - (int)nf_below(&rng, nf_min(b->format.mantissa, 15)));
  r.sign = nf_one_in(&rng, 2) ? -1 : 1;
  r.fills_range = b->kind == NF_IN_RANGE && isfinite(b->high - b->low) &&
                  (b->low > -3 || b->high < 3 || (b->high - b->low < 0x1p16 && nf_one_in(&rng, 4)));
  if (t->style.plant == NF_NO_PLANT || (row != t->chosen_row && !t->plants_in_all))
    return r;
  if (t->style.plant >= NF_MASKED_START)
    draw_mask(t, &r, &rng);
  else
    draw_plant(t, &r, &rng);
  return r;
}

static double background_at(const nf_tensor_rule *t, const nf_row_rule *r, int64_t i, nf_rng *rng) {
  const double x = normal(rng);
  switch (r->style) {
  case NF_NORMAL:
    return r->fills_range ? t->bounds.low + (t->bounds.high - t->bounds.low) * uniform(rng) : x;
  case NF_SMALL_INTEGERS:
    return nearbyint(x);
  case NF_ZERO_ROW:
    return 0;
  case NF_CONSTANT:
    return r->sign * r->size;
  case NF_SCALED:
    return x * r->size;
  case NF_FAR_MEAN:
    return r->sign * r->size * (1 + r->spread * x);
  case NF_FAR_BELOW:
  case NF_FAR_ABOVE:
    return (r->style == NF_FAR_BELOW ? -r->size : r->size) * (1 + r->spread * fabs(x));
  case NF_MIXED_SCALES:
    return ldexp(x, (int)nf_below(rng, 16) - 8);
  case NF_RISING_ROW:
  case NF_FALLING_ROW:
    return (r->style == NF_RISING_ROW ? r->size : -r->size) * (double)i /
           (double)nf_max(t->length - 1, 1);
  default:
    return 1 + (r->spread < 0x1p-8 && x > 1) * r->spread;
  }
}

static double float_at(const nf_tensor_rule *t, const nf_row_rule *r, int64_t i, nf_rng *rng) {
  const nf_bounds *b = &t->bounds;
  if (b->kind == NF_LISTED)
    return b->singles[nf_below(rng, b->single_count)];
  const bool is_planted =
      (i >= r->from && i < r->to) != r->is_outside && (!r->is_at_random || nf_one_in(rng, 2));
  const double x = is_planted ? r->planted : background_at(t, r, i, rng);
  return fabs(x) > b->high && b->kind != NF_IN_RANGE && (isfinite(x) || !b->format.has_inf)
             ? copysign(b->high, x)
             : x;
}

static nf_number integer_at(const nf_tensor_rule *t, int64_t i, nf_rng *rng) {
  const nf_bounds *b = &t->bounds;
  const nf_format *f = &b->format;
  const nf_integer_style how = t->style.integers;
  const bool is_padding = i < t->padding;
  if (b->kind == NF_LISTED ||
      (b->single_count &&
       (is_padding || (t->has_singles && how != NF_SINGLES_FIRST && nf_one_in(rng, 4)))))
    return nf_number_near(f, b->singles[nf_below(rng, b->single_count)]);
  if (how == NF_SINGLES_FIRST && b->high - b->low == 1) // a mask of flags, either way round
    return nf_number_near(f, is_padding == t->is_padding_high ? b->high : b->low);
  if (b->kind == NF_ANY_VALUE && how != NF_HIGHEST && how != NF_LOWEST)
    return nf_number_of(
        f, (t->is_small ? (nf_bits)(nf_below(rng, 16) - 4 * !f->is_unsigned) : nf_random(rng)) &
               nf_all_bits(f));
  double share = uniform(rng);
  share *= how == NF_LOWEST ? uniform(rng) / 2 : 1;
  return nf_number_near(f, how == NF_HIGHEST ? b->high
                                             : b->low + floor(share * (b->high - b->low + 1)));
}

nf_number nf_drawn_number(const nf_tensor_rule *t, const nf_row_rule *r, int64_t row, int64_t i) {
  const int64_t place = row * t->length + i;
  nf_rng rng = rng_at(t->seed, t->run > 1 ? place / t->run : place);
  return t->bounds.format.is_integer ? integer_at(t, i, &rng)
                                     : (nf_number){float_at(t, r, i, &rng)};
}
