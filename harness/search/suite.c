#include "harness/search/suite.h"

#include "harness/base/util.h"
#include "harness/case/arithmetic_inputs.h"
#include "harness/case/recipe.h"
#include "harness/search/suite_shapes.h"
#include "reference/values.h"

#include <stdio.h>

// Indices in nf_special's table of values, named as for max.
enum {
  ZERO,
  ONE,
  MINUS_ONE,
  TWO,
  MINUS_TWO,
  THREE,
  MINUS_THREE,
  A_NAN,
  WINNING_INF,
  LOSING_INF,
  MINUS_ZERO,
  MINUS_NAN,
  SIGNALLING,
  FULL_NAN,
  LARGEST,
  LOWEST,
  SUBNORMAL,
  MINUS_SUBNORMAL,
  PAST_ONE,
  NOTHING
};

typedef enum {
  TUPLES,
  PAIRS,
  EVERY_LENGTH,
  SOME_LENGTHS,
  LONG_AXES,
  MANY_ROWS,
  AXES,
  EMPTY,
  PARAMETERS,
  // The exhaustive level has these, and no others.
  EVERY_POSITION,
  EVERY_PAIR,
  EVERY_VALUE
} plan;

// As nf_suite_slice, but with indices in that table.
typedef struct {
  uint8_t background, planted, partner;
} suite_slice;

static const struct {
  const char *name;
  plan plan;
  suite_slice suite_slices[NF_SUITE_SLICE_COUNT]; // at the exhaustive level, just one
} groups[] = {
    {"specials", TUPLES},
    {"pairs", PAIRS},
    {"winner",
     EVERY_LENGTH,
     {{MINUS_THREE, MINUS_TWO, NOTHING},
      {ONE, PAST_ONE, NOTHING},
      {ZERO, THREE, TWO},
      {MINUS_TWO, ZERO, MINUS_ONE}}},
    {"nan",
     EVERY_LENGTH,
     {{ONE, A_NAN, TWO},
      {MINUS_ONE, A_NAN, NOTHING},
      {ZERO, A_NAN, WINNING_INF},
      {ONE, A_NAN, NOTHING}}},
    {"tie",
     EVERY_LENGTH,
     {{ONE, TWO, TWO},
      {MINUS_THREE, MINUS_ONE, MINUS_ONE},
      {ZERO, THREE, THREE},
      {ONE, WINNING_INF, WINNING_INF}}},
    {"nans",
     SOME_LENGTHS,
     {{ONE, A_NAN, A_NAN},
      {A_NAN, A_NAN, NOTHING},
      {A_NAN, MINUS_ONE, NOTHING},
      {A_NAN, LOSING_INF, NOTHING}}},
    {"nan-bits",
     SOME_LENGTHS,
     {{ONE, MINUS_NAN, TWO},
      {ONE, SIGNALLING, WINNING_INF},
      {ONE, FULL_NAN, NOTHING},
      {ONE, MINUS_NAN, FULL_NAN}}},
    {"zeros",
     SOME_LENGTHS,
     {{MINUS_ONE, ZERO, MINUS_ZERO},
      {MINUS_ONE, MINUS_ZERO, ZERO},
      {MINUS_ONE, MINUS_ZERO, NOTHING},
      {MINUS_ZERO, ZERO, NOTHING}}},
    {"extremes",
     SOME_LENGTHS,
     {{LOSING_INF, LOSING_INF, NOTHING},
      {LOSING_INF, LOWEST, NOTHING},
      {LARGEST, WINNING_INF, NOTHING},
      {LOWEST, LOWEST, LOSING_INF}}},
    {"subnormals",
     SOME_LENGTHS,
     {{ZERO, SUBNORMAL, NOTHING},
      {MINUS_SUBNORMAL, ZERO, NOTHING},
      {MINUS_ONE, MINUS_SUBNORMAL, NOTHING},
      {MINUS_ONE, SUBNORMAL, ZERO}}},
    {"long",
     LONG_AXES,
     {{MINUS_THREE, MINUS_TWO, NOTHING},
      {ONE, A_NAN, NOTHING},
      {ONE, PAST_ONE, NOTHING},
      {ONE, TWO, TWO}}},
    {"rows",
     MANY_ROWS,
     {{MINUS_THREE, MINUS_TWO, NOTHING},
      {ONE, A_NAN, NOTHING},
      {ZERO, THREE, TWO},
      {ONE, TWO, TWO}}},
    {"axes",
     AXES,
     {{ONE, TWO, TWO}, {MINUS_THREE, ZERO, NOTHING}, {ONE, A_NAN, A_NAN}, {ZERO, THREE, TWO}}},
    {"empty",
     EMPTY,
     {{MINUS_THREE, MINUS_TWO, NOTHING},
      {ONE, A_NAN, NOTHING},
      {ONE, TWO, TWO},
      {ZERO, THREE, TWO}}},
    {"parameters",
     PARAMETERS,
     {{MINUS_THREE, MINUS_TWO, NOTHING},
      {ONE, A_NAN, TWO},
      {LOSING_INF, ONE, ONE},
      {ZERO, THREE, TWO}}},
    {"every-winner", EVERY_POSITION, {{MINUS_THREE, MINUS_TWO, NOTHING}}},
    {"every-nan", EVERY_POSITION, {{ONE, A_NAN, NOTHING}}},
    {"every-infinity", EVERY_POSITION, {{ONE, WINNING_INF, NOTHING}}},
    {"every-tie", EVERY_PAIR, {{ONE, TWO, TWO}}},
    {"every-two-nans", EVERY_PAIR, {{ONE, A_NAN, A_NAN}}},
    {"every-two-values", EVERY_VALUE},
};

static const uint8_t classes[] = {ZERO,       ONE, MINUS_ONE, A_NAN,      WINNING_INF, LOSING_INF,
                                  MINUS_ZERO, TWO, MINUS_NAN, SIGNALLING, SUBNORMAL,   LOWEST};

const char *const nf_level_names[] = {"full", "quick", "exhaustive", NULL};

// After these groups comes one for each scenario of arithmetic.
int nf_suite_size(void) {
  return (NF_COUNT(groups) + NF_SCENARIO_COUNT) * nf_op_count * NF_DTYPE_COUNT;
}

static int scenario_of(const nf_test *test) { return test->group - NF_COUNT(groups); }
static bool is_of_scenario(const nf_test *test) { return scenario_of(test) >= 0; }

static bool plants_nan(const nf_test *test) {
  return groups[test->group].suite_slices->planted == A_NAN;
}

static bool is_in_level(const nf_test *test) {
  if (is_of_scenario(test) || nf_has_named_sizes(test->op))
    return is_of_scenario(test) && test->level != NF_EXHAUSTIVE &&
           (nf_ops[test->op]->reference || test->op == nf_kernel_op);
  const plan p = groups[test->group].plan;
  const nf_format *f = &nf_formats[test->dtype];
  // The scenarios take the place of the groups that plant a winner.
  if (nf_is_arithmetic(test->op) && nf_ops[test->op]->reference && p >= PAIRS && p <= LONG_AXES)
    return false;
  if (test->level != NF_EXHAUSTIVE)
    return p < PARAMETERS || (p == PARAMETERS && nf_ops[test->op]->params->name);
  const nf_set_kind sets = nf_family_of(test->op)->sets;
  return p >= EVERY_POSITION && (sets == NF_WHOLE_SLICES || sets == NF_PREFIXES) &&
         (p == EVERY_VALUE ? f->size <= 2 : !f->is_integer || !plants_nan(test));
}

nf_test nf_suite_test(int which, nf_level level) {
  nf_test test = {"", which / NF_DTYPE_COUNT / nf_op_count,
                  (nf_op)(which / NF_DTYPE_COUNT % nf_op_count), (nf_dtype)(which % NF_DTYPE_COUNT),
                  level};
  if (nf_op_takes(test.op, test.dtype) && is_in_level(&test))
    snprintf(test.name, sizeof test.name, "%s/%s/%s",
             is_of_scenario(&test) ? nf_scenario_name(scenario_of(&test)) : groups[test.group].name,
             nf_op_name(test.op), nf_formats[test.dtype].name);
  return test;
}

static bool is_quick(const nf_test *test) { return test->level == NF_QUICK; }

nf_placing nf_test_placing(const nf_test *test) {
  switch (is_of_scenario(test) ? PARAMETERS : groups[test->group].plan) {
  case EVERY_LENGTH:
  case SOME_LENGTHS:
    return is_quick(test) ? NF_AT_FEWER_EDGES : NF_AT_EDGES;
  case LONG_AXES:
    return NF_BACK_BY_HALVES;
  case EVERY_POSITION:
    return NF_AT_EVERY_POSITION;
  case EVERY_PAIR:
    return NF_AT_EVERY_PAIR;
  case EVERY_VALUE:
    return NF_OF_EVERY_VALUE;
  default:
    return NF_BACK_BY_SEVENS;
  }
}

bool nf_test_needs_nan(const nf_test *test) {
  return test->level == NF_EXHAUSTIVE && plants_nan(test);
}

static bool rows_of(nf_batch *batch, int64_t rows, int64_t length) {
  batch->view = nf_view_of_rows(rows, length);
  return length > 0;
}

// First the specials against each other. Then every pair of 8-bit values, or every 16-bit value
// on either side of each special.
static bool pairs_batch(const nf_test *test, nf_batch *batch) {
  const int size = nf_formats[test->dtype].size, more = size == 1 ? 1
                                                        : size == 2 && !is_quick(test)
                                                            ? NF_SPECIAL_COUNT
                                                            : 0;
  return batch->number <= more &&
         rows_of(batch, batch->number ? 65536 * size : NF_SPECIAL_COUNT * NF_SPECIAL_COUNT, 2);
}

bool nf_test_batch(const nf_test *test, int number, nf_batch *batch) {
  static const int64_t long_axes[] = {(1 << 20) + 3, (1 << 22) + 3, (1 << 24) + 4, 0};
  static const int64_t many_rows[][2] = {{65537, 3}, {3001, 1025}, {(1 << 20) + 1, 2}, {0, 0}};
  const plan p = groups[test->group].plan;
  int64_t n = 1;
  *batch = (nf_batch){number};
  switch (p) {
  case TUPLES:
    for (int i = 0; i <= number; i++)
      n *= NF_COUNT(classes);
    return number < (is_quick(test) ? 3 : 5) && rows_of(batch, n, number + 1);
  case PAIRS:
    return pairs_batch(test, batch);
  case LONG_AXES:
    return number < (is_quick(test) ? 1 : 3) &&
           rows_of(batch, number < 2 ? 4 : 1, long_axes[number]);
  case MANY_ROWS:
    return number < (is_quick(test) ? 1 : 3) &&
           rows_of(batch, many_rows[number][0], many_rows[number][1]);
  case PARAMETERS: // the batch's number chooses the parameters
    n = (const int64_t[]){12, 35, 66, 5, 143, 1056, 7}[number % 7];
    return number < (is_quick(test) ? 40 : 320) && rows_of(batch, nf_min(n, 66), n);
  case AXES:
    return nf_axes_view(number, &batch->view);
  case EMPTY:
    return nf_empty_view(number, is_quick(test) ? 2 : 3, &batch->view);
  default:
    n = nf_suite_length(number, !is_quick(test) && p == EVERY_LENGTH, is_quick(test));
    return rows_of(batch, nf_max(nf_place_count(nf_test_placing(test), n), 4), n);
  }
}

static int64_t own_length(const nf_test *test, int number) {
  nf_batch batch;
  return number >= 0 && nf_test_batch(test, number, &batch) ? nf_view_length(&batch.view) : 0;
}

enum { MOST_ELEMENTS = 1 << 24, LEAST_LONG = 1 << 16 };

// Moves a batch to a length that the limits allow. Each batch starts at another of the group's
// suite_slices, so up to NF_SUITE_SLICE_COUNT batches may share a length in order to cover them.
static void fit_length(const nf_test *test, const nf_limits *limits, nf_batch *batch) {
  const plan p = groups[test->group].plan;
  const int64_t own = nf_view_length(&batch->view), rows = nf_view_slices(&batch->view);
  const int64_t n = nf_max(p == TUPLES || p == PAIRS ? nf_range_next(limits->length, own)
                                                     : nf_range_clamp(limits->length, own),
                           1);
  const int64_t earlier = own_length(test, batch->number - NF_SUITE_SLICE_COUNT);
  if (!nf_range_has(limits->length, n) || (p == LONG_AXES && n < LEAST_LONG))
    return;
  if (p == TUPLES || p == PAIRS) {
    if (rows * n <= MOST_ELEMENTS || batch->number == 0)
      *batch = (nf_batch){batch->number, nf_view_of_rows(rows, n), own};
  } else if (p != EVERY_LENGTH && p != SOME_LENGTHS) {
    rows_of(batch, nf_max(nf_min(rows, MOST_ELEMENTS / n), 1), n);
  } else if (!earlier || nf_max(nf_range_clamp(limits->length, earlier), 1) != n) {
    rows_of(batch, nf_max(nf_place_count(nf_test_placing(test), n), NF_SUITE_SLICE_COUNT), n);
  }
}

// Each length comes with several seeds, which choose the other sizes and the tensor to try.
static bool scenario_batch(const nf_test *test, int number, nf_batch *batch) {
  static const int64_t lengths[] = {1,  2,   7,   33,  128,  257,  1025, 4100,  3,    32,
                                    64, 100, 255, 512, 1024, 2049, 8192, 16400, 70000};
  const int count = is_quick(test) ? 8 : NF_COUNT(lengths);
  *batch = (nf_batch){number};
  return number < count * (is_quick(test) ? 2 : 8) &&
         rows_of(batch, 1 + number % 3, lengths[number % count]);
}

bool nf_test_batch_within(const nf_test *test, int number, const nf_limits *limits,
                          nf_batch *batch) {
  if (is_of_scenario(test))
    return scenario_batch(test, number, batch);
  const plan p = groups[test->group].plan;
  if (nf_test_batch(test, number, batch)) {
    if (nf_family_of(test->op)->form != NF_FLAT_ARRAY && !nf_view_needs(&batch->view) &&
        !nf_range_has(limits->length, nf_view_length(&batch->view)))
      fit_length(test, limits, batch);
    return true;
  }
  int extra = 0;
  while (extra < limits->length.listed && !own_length(test, number - extra - 1))
    extra++;
  const int64_t n = extra < limits->length.listed ? nf_max(limits->length.list[extra], 1) : 0;
  return (p == EVERY_LENGTH || p == SOME_LENGTHS) &&
         rows_of(batch, nf_max(nf_place_count(nf_test_placing(test), n), NF_SUITE_SLICE_COUNT), n);
}

static bool slices_pattern(const nf_test *test, const nf_batch *batch, int64_t first,
                           nf_pattern *pattern) {
  const plan p = groups[test->group].plan;
  const int64_t count = nf_view_slices(&batch->view);
  const int64_t turn = p == LONG_AXES     ? 0
                       : p == EVERY_VALUE ? batch->number * count
                                          : batch->number;
  *pattern = (nf_pattern){true, {.placing = nf_test_placing(test), turn, first, count}};
  for (int i = 0; i < NF_SUITE_SLICE_COUNT; i++) {
    const suite_slice *own = &groups[test->group].suite_slices[p < EVERY_POSITION ? i : 0];
    const nf_format *f = &nf_formats[test->dtype];
    const bool is_max = nf_op_is_max(test->op);
    pattern->suite_slices.suite_slices[i] = (nf_suite_slice){
        nf_special(f, is_max, own->background), nf_special(f, is_max, own->planted),
        nf_special(f, is_max, own->partner), own->partner != NOTHING};
  }
  return p != TUPLES && p != PAIRS;
}

bool nf_batch_pattern(const nf_test *test, const nf_batch *batch, int64_t first,
                      const nf_spec *spec, nf_pattern *pattern) {
  if (is_of_scenario(test))
    return false;
  const bool is_of_suite_slices = slices_pattern(test, batch, first, pattern);
  pattern->unit = nf_view_length(&batch->view);
  if (nf_extra_count(spec))
    pattern->extras = nf_fixed_extras(spec, pattern->unit, batch->number);
  return is_of_suite_slices &&
         (nf_view_length(&spec->view) == pattern->unit || nf_view_slices(&spec->view) == 1);
}

static void generate_slices(const nf_test *test, const nf_batch *batch, int64_t first,
                            int64_t count, void *slices) {
  const nf_format *f = &nf_formats[test->dtype];
  const plan p = groups[test->group].plan;
  const int64_t length = nf_view_length(&batch->view), all = nf_view_slices(&batch->view);
  const int64_t drawn = batch->drawn ? batch->drawn : length;
  nf_pattern pattern;
  if (slices_pattern(test, batch, first, &pattern)) {
    nf_pattern_generate(&pattern, &(nf_slice_type){f, nf_op_is_max(test->op), length}, count, 0,
                        slices);
    return;
  }
  nf_bits values[NF_SPECIAL_COUNT];
  for (int i = 0; i < NF_SPECIAL_COUNT; i++)
    values[i] = nf_special(f, nf_op_is_max(test->op), i);
  for (int64_t i = 0; length && i < count; i++) {
    void *memory = (char *)slices + i * length * f->size;
    int64_t k = (first + i) % all;
    if (p == TUPLES) {
      for (int64_t at = drawn - 1; at >= 0; at--, k /= NF_COUNT(classes))
        nf_store(f->size, memory, at, values[classes[k % NF_COUNT(classes)]]);
    } else if (batch->number == 0) {
      nf_store(f->size, memory, 0, values[k / NF_SPECIAL_COUNT]);
      nf_store(f->size, memory, 1, values[k % NF_SPECIAL_COUNT]);
    } else {
      nf_store(f->size, memory, k >> 16, (nf_bits)k);
      nf_store(f->size, memory, 1 - (k >> 16),
               f->size == 1 ? (nf_bits)k >> 8 : values[batch->number - 1]);
    }
    for (int64_t at = length - 1; drawn < length && at > 0; at--) // each element becomes a run
      nf_store(f->size, memory, at, nf_load(f->size, memory, at * drawn / length));
  }
}

// A flat op gets the slices one after another, cut to a length that is allowed.
int64_t nf_batch_call(const nf_test *test, const nf_batch *batch, int64_t rows,
                      const nf_limits *limits, nf_spec *spec) {
  if (is_of_scenario(test)) {
    const nf_recipe recipe = {(uint64_t)nf_view_length(&batch->view),
                              (uint32_t)nf_view_slices(&batch->view),
                              .schedule =
                                  (uint32_t)(batch->number * NF_SCENARIO_COUNT + scenario_of(test)),
                              .op = (uint8_t)nf_bit_count(limits->ops & (nf_bit(test->op) - 1)),
                              (uint8_t)nf_bit_count(limits->dtypes & (nf_bit(test->dtype) - 1)),
                              (uint8_t)(NF_FIRST_SCENARIO + scenario_of(test))};
    *spec = nf_recipe_spec(&recipe, limits);
    spec->schedule = 0;
    return nf_view_slices(&batch->view);
  }
  const int64_t unit = nf_view_length(&batch->view);
  const bool is_rows = !nf_view_needs(&batch->view),
             is_flat = nf_family_of(test->op)->form == NF_FLAT_ARRAY;
  for (;; rows /= 2) {
    *spec = (nf_spec){test->op, test->dtype, batch->view, (uint32_t)batch->number};
    if (is_rows)
      spec->view = is_flat ? nf_view_of_rows(1, nf_range_clamp(limits->length, rows * unit))
                           : nf_view_of_rows(nf_range_clamp(limits->rows, rows), unit);
    if (test->op < NF_BASIC_COUNT)
      return nf_view_slices(&spec->view);
    nf_spec_fix(spec, unit, batch->number);
    if (is_rows && limits->params.count)
      nf_limits_fit_params(limits, spec);
    if (!is_rows || rows <= 1 || nf_spec_refusal(spec) || !nf_limits_refusal(limits, spec))
      return !is_rows  ? nf_view_slices(&batch->view)
             : is_flat ? nf_max(nf_view_count(&spec->view) / unit, 1)
                       : nf_view_slices(&spec->view);
  }
}

void nf_batch_generate(const nf_test *test, const nf_batch *batch, int64_t first,
                       const nf_spec *spec, void *const *inputs) {
  if (is_of_scenario(test)) {
    nf_generate_arithmetic(spec, scenario_of(test), (uint64_t)batch->number, inputs);
    return;
  }
  const int64_t unit = nf_view_length(&batch->view), count = nf_view_count(&spec->view),
                size = nf_spec_format(spec)->size;
  if (count)
    generate_slices(test, batch, first, count / unit, inputs[0]);
  if (count && count % unit) {
    void *last = nf_alloc((size_t)(unit * size));
    generate_slices(test, batch, first + count / unit, 1, last);
    memcpy((char *)inputs[0] + (count - count % unit) * size, last, (size_t)(count % unit * size));
    free(last);
  }
  nf_generate_extras(nf_fixed_extras(spec, unit, batch->number), spec, inputs);
}
