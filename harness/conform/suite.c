#include "harness/conform/suite.h"

#include "harness/base/util.h"
#include "harness/conform/shapes.h"
#include "reference/values.h"

#include <stdio.h>

// Places in the table of special values, as they are for max.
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
  PARAMETERS
} plan;

// A background, a value that goes to each position, and one that goes some way after it.
typedef struct {
  uint8_t background, planted, partner;
} figure;

static const struct {
  const char *name;
  plan plan;
  figure figures[4]; // slices take them in turn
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
};

static const uint8_t classes[] = {ZERO,       ONE, MINUS_ONE, A_NAN,      WINNING_INF, LOSING_INF,
                                  MINUS_ZERO, TWO, MINUS_NAN, SIGNALLING, SUBNORMAL,   LOWEST};

int nf_suite_size(void) { return NF_COUNT(groups) * nf_op_count * NF_DTYPE_COUNT; }

nf_test nf_suite_test(int which, bool is_quick) {
  nf_test test = {"", which / NF_DTYPE_COUNT / nf_op_count,
                  (nf_op)(which / NF_DTYPE_COUNT % nf_op_count), (nf_dtype)(which % NF_DTYPE_COUNT),
                  is_quick};
  const nf_op_row *op = nf_ops[test.op];
  if (nf_op_takes(test.op, test.dtype) &&
      (groups[test.group].plan != PARAMETERS || op->params->name))
    snprintf(test.name, sizeof test.name, "%s/%s/%s", groups[test.group].name, nf_op_name(test.op),
             nf_formats[test.dtype].name);
  return test;
}

static bool rows_of(nf_batch *batch, int64_t rows, int64_t length) {
  batch->view = nf_view_of_rows(rows, length);
  return length > 0;
}

// First the specials against each other. Then every pair of 8-bit values, or every 16-bit value
// on either side of each special.
static bool pairs_batch(const nf_test *test, nf_batch *batch) {
  const int size = nf_formats[test->dtype].size, more = size == 1 ? 1
                                                        : size == 2 && !test->is_quick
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
    return number < (test->is_quick ? 3 : 5) && rows_of(batch, n, number + 1);
  case PAIRS:
    return pairs_batch(test, batch);
  case LONG_AXES:
    return number < (test->is_quick ? 1 : 3) &&
           rows_of(batch, number < 2 ? 4 : 1, long_axes[number]);
  case MANY_ROWS:
    return number < (test->is_quick ? 1 : 3) &&
           rows_of(batch, many_rows[number][0], many_rows[number][1]);
  case PARAMETERS: // the number of a batch chooses them
    n = (const int64_t[]){12, 35, 66, 5, 143, 1056, 7}[number % 7];
    return number < (test->is_quick ? 40 : 320) && rows_of(batch, nf_min(n, 66), n);
  case AXES:
    return nf_axes_view(number, &batch->view);
  case EMPTY:
    return nf_empty_view(number, test->is_quick ? 2 : 3, &batch->view);
  default:
    n = nf_suite_length(number, !test->is_quick && p == EVERY_LENGTH, test->is_quick);
    return rows_of(batch, nf_max(nf_position_count(n, test->is_quick), 4), n);
  }
}

static int64_t own_length(const nf_test *test, int number) {
  nf_batch batch;
  return number >= 0 && nf_test_batch(test, number, &batch) ? nf_view_length(&batch.view) : 0;
}

// Slices take the figures in turn, from the batch's number on, so it takes this many to have them
// all.
enum { FIGURES = 4, MOST_ELEMENTS = 1 << 24, LEAST_LONG = 1 << 16 };

static void fit_length(const nf_test *test, const nf_limits *limits, nf_batch *batch) {
  const plan p = groups[test->group].plan;
  const int64_t own = nf_view_length(&batch->view), rows = nf_view_slices(&batch->view);
  const int64_t n = nf_max(p == TUPLES || p == PAIRS ? nf_range_next(limits->length, own)
                                                     : nf_range_clamp(limits->length, own),
                           1);
  const int64_t earlier = own_length(test, batch->number - FIGURES);
  if (!nf_range_has(limits->length, n) || (p == LONG_AXES && n < LEAST_LONG))
    return;
  if (p == TUPLES || p == PAIRS) {
    if (rows * n <= MOST_ELEMENTS || batch->number == 0)
      *batch = (nf_batch){batch->number, nf_view_of_rows(rows, n), own};
  } else if (p != EVERY_LENGTH && p != SOME_LENGTHS) {
    rows_of(batch, nf_max(nf_min(rows, MOST_ELEMENTS / n), 1), n);
  } else if (!earlier || nf_max(nf_range_clamp(limits->length, earlier), 1) != n) {
    rows_of(batch, nf_max(nf_position_count(n, test->is_quick), FIGURES), n);
  }
}

bool nf_test_batch_within(const nf_test *test, int number, const nf_limits *limits,
                          nf_batch *batch) {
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
         rows_of(batch, nf_max(nf_position_count(n, test->is_quick), FIGURES), n);
}

static int64_t position_of(const nf_test *test, int64_t length, int64_t slice) {
  const plan p = groups[test->group].plan;
  if (p == EVERY_LENGTH || p == SOME_LENGTHS)
    return nf_position(length, slice % nf_position_count(length, test->is_quick), test->is_quick);
  return length - 1 - (p == LONG_AXES ? slice / 2 : slice * 7) % length;
}

// The partner lies in the next lane, vector, warp, block or tile, and wraps around the end.
static void paint_figure(const nf_test *test, const nf_batch *batch, const nf_bits *values,
                         int64_t length, int64_t slice, void *memory) {
  static const int64_t distances[] = {1, 32, 4, 256, 2, 64, 2048, 16, 128, 1024, 16384};
  const plan p = groups[test->group].plan;
  const int size = nf_formats[test->dtype].size;
  const int64_t turn = slice + (p == LONG_AXES ? 0 : batch->number),
                at = position_of(test, length, slice);
  const figure *f = &groups[test->group].figures[turn % 4];
  nf_fill(size, memory, length, values[f->background]);
  if (f->partner != NOTHING && length > 1)
    nf_store(size, memory,
             (at + 1 + (distances[turn % NF_COUNT(distances)] - 1) % (length - 1)) % length,
             values[f->partner]);
  nf_store(size, memory, at, values[f->planted]);
}

static void paint_slices(const nf_test *test, const nf_batch *batch, int64_t first, int64_t count,
                         void *slices) {
  const nf_format *f = &nf_formats[test->dtype];
  const plan p = groups[test->group].plan;
  const int64_t length = nf_view_length(&batch->view), all = nf_view_slices(&batch->view);
  const int64_t drawn = batch->drawn ? batch->drawn : length;
  nf_bits values[NF_SPECIAL_COUNT];
  for (int i = 0; i < NF_SPECIAL_COUNT; i++)
    values[i] = nf_special(f, nf_op_is_max(test->op), i);
  for (int64_t i = 0; length && i < count; i++) {
    void *memory = (char *)slices + i * length * f->size;
    int64_t k = (first + i) % all;
    if (p == TUPLES) {
      for (int64_t at = drawn - 1; at >= 0; at--, k /= NF_COUNT(classes))
        nf_store(f->size, memory, at, values[classes[k % NF_COUNT(classes)]]);
    } else if (p != PAIRS) {
      paint_figure(test, batch, values, length, k, memory);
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

void nf_batch_paint(const nf_test *test, const nf_batch *batch, int64_t first, const nf_spec *spec,
                    void *const *inputs) {
  const int64_t unit = nf_view_length(&batch->view), count = nf_view_count(&spec->view),
                size = nf_spec_format(spec)->size;
  if (count)
    paint_slices(test, batch, first, count / unit, inputs[0]);
  if (count && count % unit) {
    void *last = nf_alloc((size_t)(unit * size));
    paint_slices(test, batch, first + count / unit, 1, last);
    memcpy((char *)inputs[0] + (count - count % unit) * size, last, (size_t)(count % unit * size));
    free(last);
  }
  if (nf_extra_count(spec->op))
    nf_family_of(spec->op)->fix_extras(spec, unit, batch->number, inputs);
}
