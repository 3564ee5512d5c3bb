#include "harness/case/arithmetic_inputs.h"

#include "harness/base/util.h"
#include "harness/case/domains.h"

#include <math.h>

typedef struct {
  const char *name;
  nf_tensor_style style;
  bool is_for_all; // and not for one tensor among ordinary ones
} scenario;

static const scenario scenarios[NF_SCENARIO_COUNT] = {
    [NF_ORDINARY_SCENARIO] = {"ordinary"},
    [NF_MASKED_SCENARIO] = {"masked-start", {.plant = NF_MASKED_START, NF_HIGHEST}},
    {"nan", {.plant = NF_ONE_NAN, NF_HIGHEST}},
    {"far-below-zero", {NF_FAR_BELOW, NF_MODERATE_LEVEL}},
    {"far-mean", {NF_FAR_MEAN, NF_LARGE_LEVEL}},
    {"zero-rows", {NF_ZERO_ROW}, true},
    {"padding-first", {.integers = NF_SINGLES_FIRST}},
    {"unread", {.integers = NF_LOWEST}},
    {"large", {NF_SCALED, NF_LARGE_LEVEL}},
    {"tiny", {NF_SCALED, NF_TINY_LEVEL}},
    {"infinity", {.plant = NF_ONE_INFINITY}},
    {"opposite-signs", {NF_FAR_ABOVE, NF_LARGE_LEVEL}, true},
    {"constant-rows", {NF_CONSTANT, NF_MODERATE_LEVEL}},
    {"finite-mask", {.plant = NF_MASKED_START_FINITE, NF_HIGHEST}},
    {"one-outlier", {NF_SMALL_INTEGERS, NF_LARGE_LEVEL, NF_ONE_OUTLIER, NF_HIGHEST}},
    {"rising", {NF_RISING_ROW, NF_MODERATE_LEVEL}},
    {"falling", {NF_FALLING_ROW, NF_MODERATE_LEVEL}, true},
    {"near-ties", {NF_NEAR_TIES, NF_MODERATE_LEVEL, NF_ONE_OUTLIER}},
    {"extreme", {NF_CONSTANT, NF_EXTREME_LEVEL}},
};

const char *nf_scenario_name(int scenario) { return scenarios[scenario].name; }
bool nf_scenario_fills_unread(int which) {
  return which >= 0 && scenarios[which].style.integers == NF_LOWEST;
}

static scenario mix_scenario(nf_rng *rng) {
  scenario s = {0};
  s.style.style = nf_one_in(rng, 3) ? NF_NORMAL : (nf_row_style)nf_below(rng, NF_ROW_STYLE_COUNT);
  s.style.level = (nf_row_level)nf_below(rng, NF_LEVEL_COUNT);
  s.style.plant = nf_one_in(rng, 2) ? NF_NO_PLANT : (nf_row_plant)nf_below(rng, NF_PLANT_COUNT);
  s.style.integers =
      nf_one_in(rng, 2) ? NF_SPREAD : (nf_integer_style)nf_below(rng, NF_INTEGER_STYLE_COUNT);
  s.is_for_all = nf_one_in(rng, 4);
  return s;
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

void nf_draw_tensor_rules(const nf_spec *spec, int which, uint64_t seed, nf_tensor_rule *rules) {
  nf_rng rng = {seed};
  const nf_binding b = nf_binding_of(spec);
  const scenario s = which >= 0           ? scenarios[which]
                     : nf_one_in(&rng, 3) ? scenarios[nf_below(&rng, NF_SCENARIO_COUNT)]
                                          : mix_scenario(&rng);
  const int chosen = choose_tensor(spec, &b, s.style.plant >= NF_MASKED_START, &rng);
  for (int t = 0; t < b.signature->input_count; t++) {
    const nf_values v = nf_values_of(spec, &b, t);
    const nf_bounds bounds = nf_bounds_of(&v);
    scenario own = t == chosen || s.is_for_all     ? s
                   : !s.name && nf_one_in(&rng, 4) ? mix_scenario(&rng)
                                                   : scenarios[0];
    if (own.style.style == NF_FAR_ABOVE && s.is_for_all && t != chosen)
      own.style.style = NF_FAR_BELOW;
    own.style.integers = s.style.integers;
    rules[t] = v.count ? nf_draw_tensor_rule(&bounds, own.style, own.name, v.count, v.length, &rng)
                       : (nf_tensor_rule){bounds};
  }
}

static int by_whole(const void *a, const void *b) {
  const int64_t x = ((const nf_number *)a)->whole, y = ((const nf_number *)b)->whole;
  return (x > y) - (x < y);
}

static void exponentiate(nf_number *row, int64_t length) {
  double max = -INFINITY;
  for (int64_t i = 0; i < length; i++)
    max = isfinite(row[i].real) ? fmax(max, row[i].real) : max;
  for (int64_t i = 0; i < length; i++)
    row[i].real = exp(row[i].real - (isfinite(max) ? max : 0));
}

static void generate(const nf_tensor_rule *rule, const nf_values *v) {
  for (int64_t row = 0; row * v->length < v->count; row++) {
    const nf_row_rule own = nf_row_rule_of(rule, row);
    nf_number *numbers = v->numbers + row * v->length;
    for (int64_t i = 0; i < v->length; i++)
      numbers[i] = nf_drawn_number(rule, &own, row, i);
    if (v->domain->kind == NF_SHARES_OF_ONE)
      exponentiate(numbers, v->length);
    else if (v->domain->kind == NF_OFFSETS)
      qsort(numbers, (size_t)v->length, sizeof *numbers, by_whole);
  }
  nf_fit_to_domain(v);
}

void nf_generate_arithmetic(const nf_spec *spec, int which, uint64_t seed, void *const *inputs) {
  const nf_binding b = nf_binding_of(spec);
  nf_tensor_rule rules[NF_MOST_INPUTS];
  nf_draw_tensor_rules(spec, which, seed, rules);
  for (int t = 0; t < b.signature->input_count; t++) {
    nf_values v = nf_values_of(spec, &b, t);
    if (!v.count)
      continue;
    v.numbers = nf_alloc((size_t)v.count * sizeof *v.numbers);
    generate(&rules[t], &v);
    nf_store_numbers(v.format, v.numbers, v.count, inputs[nf_first_part(spec) + t]);
    free(v.numbers);
  }
}
