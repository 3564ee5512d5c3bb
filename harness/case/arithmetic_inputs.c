#include "harness/case/arithmetic_inputs.h"

#include "harness/base/util.h"
#include "harness/case/domains.h"

#include <math.h>

// What a row of floats is like, at some level.
typedef enum {
  NORMAL,
  SMALL_INTEGERS, // they add up exactly in any order
  ZEROS,
  CONSTANT,
  SCALED,
  FAR_MEAN,
  FAR_BELOW,
  FAR_ABOVE,
  MIXED_SCALES,
  RISING,
  FALLING,
  FEW_VALUES,
  STYLE_COUNT
} style;
typedef enum { ANY_LEVEL, MODERATE, LARGE, TINY, EXTREME, LEVEL_COUNT } level;
typedef enum {
  NOTHING,
  ONE_NAN,
  ONE_INFINITY,
  ONE_OUTLIER,
  MASKED_START, // with -inf
  MASKED_START_FINITE,
  MASKED_ELSEWHERE,
  PLANT_COUNT
} plant;
typedef enum { SPREAD, LOWEST, HIGHEST, SINGLES_FIRST, IN_RUNS, INTEGER_STYLE_COUNT } integer_style;

typedef struct {
  const char *name;
  style style;
  level level;
  plant plant;
  integer_style integers;
  bool is_for_all; // and not for one tensor among ordinary ones
} scenario;

static const scenario scenarios[NF_SCENARIO_COUNT] = {
    [NF_ORDINARY_SCENARIO] = {"ordinary"},
    [NF_MASKED_SCENARIO] = {"masked-start", NORMAL, .plant = MASKED_START, HIGHEST},
    {"nan", .plant = ONE_NAN, HIGHEST},
    {"far-below-zero", FAR_BELOW, MODERATE},
    {"far-mean", FAR_MEAN, LARGE},
    {"zero-rows", ZEROS, .is_for_all = true},
    {"padding-first", .integers = SINGLES_FIRST},
    {"unread", .integers = LOWEST},
    {"large", SCALED, LARGE},
    {"tiny", SCALED, TINY},
    {"infinity", .plant = ONE_INFINITY},
    {"opposite-signs", FAR_ABOVE, LARGE, .is_for_all = true},
    {"constant-rows", CONSTANT, MODERATE},
    {"finite-mask", .plant = MASKED_START_FINITE, HIGHEST},
    {"one-outlier", SMALL_INTEGERS, LARGE, ONE_OUTLIER, HIGHEST},
    {"rising", RISING, MODERATE},
    {"falling", FALLING, MODERATE, .is_for_all = true},
    {"near-ties", FEW_VALUES, MODERATE, ONE_OUTLIER},
    {"extreme", CONSTANT, EXTREME},
};

const char *nf_scenario_name(int scenario) { return scenarios[scenario].name; }
bool nf_scenario_fills_unread(int which) {
  return which >= 0 && scenarios[which].integers == LOWEST;
}

static double uniform(nf_rng *rng) { return (double)(nf_random(rng) >> 11) * 0x1p-53; }

// Nearly: a sum of four uniform numbers.
static double normal(nf_rng *rng) {
  const uint64_t r = nf_random(rng);
  return ((double)((r & 0xffff) + (r >> 16 & 0xffff) + (r >> 32 & 0xffff) + (r >> 48)) - 131070) /
         37837;
}

static double draw_level(const nf_values *v, level which, nf_rng *rng) {
  const nf_format *f = v->format;
  const int top = ilogb(nf_to_double(f, nf_largest(f))),
            least = ilogb(nf_to_double(f, nf_least_normal(f)));
  const int64_t exponents[LEVEL_COUNT] = {
      [ANY_LEVEL] = nf_below(rng, 41) - 20,
      [MODERATE] = 5 + nf_below(rng, 4),
      [LARGE] = 8 + nf_below_log(rng, 13),
      [TINY] = nf_one_in(rng, 2) ? least + nf_below_log(rng, 12)
                                 : least / 2 - 8 + nf_below(rng, -least / 2),
      [EXTREME] =
          nf_one_in(rng, 2) ? top - nf_below_log(rng, top) : top / 2 - 4 + nf_below(rng, 8)};
  const double size =
      ldexp(nf_one_in(rng, 2) ? 1 : 1 + uniform(rng), (int)nf_min(exponents[which], top - 1));
  return fmin(size, fmax(fabs(v->low), fabs(v->high)));
}

static void fill_row(const nf_values *v, nf_number *row, style which, double size, nf_rng *rng) {
  const double spread = ldexp(1, -2 - (int)nf_below(rng, nf_min(v->format->mantissa, 15))),
               sign = nf_one_in(rng, 2) ? -1 : 1, n = (double)v->length;
  const bool fills_range =
      v->domain->kind == NF_IN_RANGE && isfinite(v->high - v->low) &&
      (v->low > -3 || v->high < 3 || (v->high - v->low < 0x1p16 && nf_one_in(rng, 4)));
  for (int64_t i = 0; i < v->length; i++) {
    const double x = normal(rng);
    switch (which) {
    case NORMAL:
      row[i].real = fills_range ? v->low + (v->high - v->low) * uniform(rng) : x;
      break;
    case SMALL_INTEGERS:
      row[i].real = nearbyint(x);
      break;
    case ZEROS:
      row[i].real = 0;
      break;
    case CONSTANT:
      row[i].real = sign * size;
      break;
    case SCALED:
      row[i].real = x * size;
      break;
    case FAR_MEAN:
      row[i].real = sign * size * (1 + spread * x);
      break;
    case FAR_BELOW:
    case FAR_ABOVE:
      row[i].real = (which == FAR_BELOW ? -size : size) * (1 + spread * fabs(x));
      break;
    case MIXED_SCALES:
      row[i].real = ldexp(x, (int)nf_below(rng, 16) - 8);
      break;
    case RISING:
    case FALLING:
      row[i].real = (which == RISING ? size : -size) * (double)i / fmax(n - 1, 1);
      break;
    default:
      row[i].real = 1 + (spread < 0x1p-8 && x > 1) * spread;
    }
  }
}

static int64_t draw_place(int64_t n, nf_rng *rng) {
  const int64_t places[] = {0,
                            n - 1,
                            n - 1,
                            nf_draw_near_tile(rng, n) - 1,
                            n - nf_draw_near_tile(rng, n),
                            nf_below(rng, n)};
  return places[nf_below(rng, NF_COUNT(places))];
}

static void mask(const nf_values *v, nf_number *row, plant which, bool is_typical, nf_rng *rng) {
  static const double finite_masks[] = {-1e4, -5e4, -1e9, -1e30, -INFINITY, -INFINITY};
  const int64_t n = v->length, way = which == MASKED_ELSEWHERE ? nf_below(rng, 4) : -1,
                edge = is_typical || nf_one_in(rng, 2) ? n - 1 - nf_below_log(rng, n / 16 + 1)
                                                       : draw_place(n, rng);
  const bool is_finite =
      which == MASKED_START_FINITE || !nf_domain_has(v->binding, v->domain, v->format, -INFINITY);
  const double x =
      is_finite ? fmax(finite_masks[nf_below(rng, NF_COUNT(finite_masks))], v->low) : -INFINITY;
  for (int64_t i = 0; i < n; i++)
    if (way < 0    ? i < edge
        : way == 0 ? i > n - 1 - edge
        : way == 1 ? i != edge
                   : way == 2 || nf_one_in(rng, 2))
      row[i].real = x;
}

static void plant_in(const nf_values *v, nf_number *row, const scenario *s, nf_rng *rng) {
  nf_number *at = row + draw_place(v->length, rng);
  if (s->plant >= MASKED_START)
    mask(v, row, s->plant, s->name, rng);
  else if (s->plant == ONE_NAN)
    at->real = NAN;
  else if (s->plant == ONE_INFINITY)
    at->real = nf_one_in(rng, 2) ? INFINITY : -INFINITY;
  else if (s->plant == ONE_OUTLIER)
    at->real = s->style == FEW_VALUES ? 1.125
                                      : (nf_one_in(rng, 3) ? -1 : 1) * draw_level(v, s->level, rng);
}

// Where the rows differ, many stay ordinary, so that a NaN shows which outputs it reaches.
static void draw_floats(const nf_values *v, const scenario *s, nf_rng *rng) {
  const int64_t rows = v->count / v->length, chosen = draw_place(rows, rng);
  const bool are_alike = s->name ? !nf_one_in(rng, 4) : nf_one_in(rng, 2),
             plants_in_all = s->plant >= MASKED_START ? are_alike : nf_one_in(rng, 4);
  double size = draw_level(v, s->level, rng);
  for (int64_t i = 0; i < rows; i++) {
    nf_number *row = v->numbers + i * v->length;
    size = are_alike ? size : draw_level(v, s->level, rng);
    fill_row(v, row, are_alike || i == chosen || nf_one_in(rng, 2) ? s->style : NORMAL, size, rng);
    if (i == chosen || plants_in_all)
      plant_in(v, row, s, rng);
  }
  const bool is_shares = v->domain->kind == NF_SHARES_OF_ONE;
  for (nf_number *row = v->numbers; row < v->numbers + v->count; row += v->length) {
    double max = -INFINITY;
    for (int64_t i = 0; i < v->length; i++) {
      if (fabs(row[i].real) > v->high && v->domain->kind != NF_IN_RANGE &&
          (isfinite(row[i].real) || !v->format->has_inf))
        row[i].real = copysign(v->high, row[i].real);
      max = is_shares && isfinite(row[i].real) ? fmax(max, row[i].real) : max;
    }
    for (int64_t i = 0; is_shares && i < v->length; i++)
      row[i].real = exp(row[i].real - (isfinite(max) ? max : 0));
  }
  for (int64_t i = 0; v->domain->kind == NF_LISTED && i < v->count; i++)
    v->numbers[i].real =
        nf_evaluate(v->binding, v->domain->singles[nf_below(rng, v->domain->single_count)]);
}

static int by_whole(const void *a, const void *b) {
  const int64_t x = ((const nf_number *)a)->whole, y = ((const nf_number *)b)->whole;
  return (x > y) - (x < y);
}

static nf_number draw_integer(const nf_values *v, integer_style how, bool is_small, nf_rng *rng) {
  const double count = v->high - v->low + 1;
  if (v->domain->kind == NF_ANY_VALUE && how != HIGHEST && how != LOWEST)
    return nf_number_of(
        v->format,
        (is_small ? (nf_bits)(nf_below(rng, 16) - 4 * !v->format->is_unsigned) : nf_random(rng)) &
            nf_all_bits(v->format));
  const double x = how == HIGHEST  ? v->high
                   : how == LOWEST ? v->low + floor(uniform(rng) * uniform(rng) * count / 2)
                                   : v->low + floor(uniform(rng) * count);
  return nf_number_of(v->format, nf_nearest(v->format, x));
}

static void draw_integers(const nf_values *v, integer_style how, nf_rng *rng) {
  const nf_domain *d = v->domain;
  const bool is_small = nf_one_in(rng, 2),
             has_singles = d->single_count && how != HIGHEST && nf_one_in(rng, 2);
  const int64_t run = how == IN_RUNS ? nf_draw_near_tile(rng, v->count) : 1,
                edge = how == SINGLES_FIRST ? v->length - 1 - nf_below_log(rng, v->length / 16 + 1)
                                            : 0;
  const bool is_padding_high = nf_one_in(rng, 2);
  how = d->kind == NF_OFFSETS && how == HIGHEST ? SPREAD : how;
  for (int64_t i = 0; i < v->count; i++) {
    const bool is_padding = i % v->length < edge;
    if (d->kind == NF_LISTED ||
        (d->single_count &&
         (is_padding || (has_singles && how != SINGLES_FIRST && nf_one_in(rng, 4)))))
      nf_set_value(v, i, nf_evaluate(v->binding, d->singles[nf_below(rng, d->single_count)]));
    else if (how == SINGLES_FIRST && v->high - v->low == 1) // a mask of flags, either way round
      nf_set_value(v, i, is_padding == is_padding_high ? v->high : v->low);
    else
      v->numbers[i] = i % run ? v->numbers[i - 1] : draw_integer(v, how, is_small, rng);
  }
  for (int64_t at = 0; d->kind == NF_OFFSETS && at < v->count; at += v->length)
    qsort(v->numbers + at, (size_t)v->length, sizeof *v->numbers, by_whole);
}

static scenario mix_scenario(nf_rng *rng) {
  return (scenario){NULL,
                    nf_one_in(rng, 3) ? NORMAL : (style)nf_below(rng, STYLE_COUNT),
                    (level)nf_below(rng, LEVEL_COUNT),
                    nf_one_in(rng, 2) ? NOTHING : (plant)nf_below(rng, PLANT_COUNT),
                    nf_one_in(rng, 2) ? SPREAD : (integer_style)nf_below(rng, INTEGER_STYLE_COUNT),
                    nf_one_in(rng, 4)};
}

// The tensor that gets the hard values. A mask goes to one that is declared with -inf, or else to
// one whose rows have the main size.
static int choose_tensor(const nf_spec *spec, const nf_binding *b, bool is_masked, nf_rng *rng) {
  const nf_signature *s = b->signature;
  uint8_t weights[NF_MOST_TENSORS] = {0};
  for (int t = 0; t < s->input_count; t++) {
    const nf_declaration *d = &s->tensors[t];
    const nf_format *f = &nf_formats[nf_held_dtype(spec, d)];
    const bool is_of_scores = d->rank && nf_formula_uses(s, d->dims[d->rank - 1], nf_main_size(s));
    weights[t] = f->is_integer || d->domain.kind == NF_LISTED ? 0
                 : !is_masked                                 ? 1 + (d->rank > 1)
                 : nf_is_single(b, &d->domain, f, -INFINITY)  ? 255
                 : is_of_scores                               ? (d->rank > 1 ? 64 : 8)
                                                              : 1;
  }
  return nf_draw_weighted(rng, weights, s->input_count);
}

void nf_generate_arithmetic(const nf_spec *spec, int which, uint64_t seed, void *const *inputs) {
  nf_rng rng = {seed};
  const nf_binding b = nf_binding_of(spec);
  const scenario s = which >= 0           ? scenarios[which]
                     : nf_one_in(&rng, 3) ? scenarios[nf_below(&rng, NF_SCENARIO_COUNT)]
                                          : mix_scenario(&rng);
  const int chosen = choose_tensor(spec, &b, s.plant >= MASKED_START, &rng);
  for (int t = 0; t < b.signature->input_count; t++) {
    nf_values v = nf_values_of(spec, &b, t);
    if (!v.count)
      continue;
    scenario own = t == chosen || s.is_for_all     ? s
                   : !s.name && nf_one_in(&rng, 4) ? mix_scenario(&rng)
                                                   : scenarios[0];
    own.style = own.style == FAR_ABOVE && s.is_for_all && t != chosen ? FAR_BELOW : own.style;
    v.numbers = nf_alloc((size_t)v.count * sizeof *v.numbers);
    if (v.format->is_integer)
      draw_integers(&v, s.integers, &rng);
    else
      draw_floats(&v, &own, &rng);
    nf_fit_to_domain(&v);
    nf_store_numbers(v.format, v.numbers, v.count, inputs[nf_first_part(spec) + t]);
    free(v.numbers);
  }
}
