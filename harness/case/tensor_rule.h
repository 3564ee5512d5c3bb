// The elements of one input of an op that does arithmetic. Each follows from the tensor's rule and
// its own place alone, so that a GPU makes the same ones as the CPU.
#ifndef NF_TENSOR_RULE_H
#define NF_TENSOR_RULE_H

#include "reference/evaluation.h"
#include "reference/random.h"

// What a row of floats is like, at some level.
typedef enum {
  NF_NORMAL,
  NF_SMALL_INTEGERS, // they add up exactly in any order
  NF_ZERO_ROW,
  NF_CONSTANT,
  NF_SCALED,
  NF_FAR_MEAN,
  NF_FAR_BELOW,
  NF_FAR_ABOVE,
  NF_MIXED_SCALES,
  NF_RISING_ROW,
  NF_FALLING_ROW,
  NF_NEAR_TIES,
  NF_ROW_STYLE_COUNT
} nf_row_style;
typedef enum {
  NF_ANY_LEVEL,
  NF_MODERATE_LEVEL,
  NF_LARGE_LEVEL,
  NF_TINY_LEVEL,
  NF_EXTREME_LEVEL,
  NF_LEVEL_COUNT
} nf_row_level;
typedef enum {
  NF_NO_PLANT,
  NF_ONE_NAN,
  NF_ONE_INFINITY,
  NF_ONE_OUTLIER,
  NF_MASKED_START, // with -inf
  NF_MASKED_START_FINITE,
  NF_MASKED_ELSEWHERE,
  NF_PLANT_COUNT
} nf_row_plant;
typedef enum {
  NF_SPREAD,
  NF_LOWEST,
  NF_HIGHEST,
  NF_SINGLES_FIRST,
  NF_IN_RUNS,
  NF_INTEGER_STYLE_COUNT
} nf_integer_style;

typedef struct {
  nf_row_style style;
  nf_row_level level;
  nf_row_plant plant;
  nf_integer_style integers;
} nf_tensor_style;

// A domain for one call: its formulas are evaluated, and its single values rounded to the dtype.
typedef struct {
  nf_format format;
  int kind; // as in nf_domain
  bool has_nan, has_inf, has_minus_inf;
  int single_count;
  double low, high, singles[NF_MOST_SINGLES];
} nf_bounds;

bool nf_is_within(const nf_bounds *b, double x);
// For a number that is not within them.
nf_number nf_bring_within(const nf_bounds *b, double x);
// The nearest that the dtype has, if that is of integers.
nf_number nf_number_near(const nf_format *f, double x);
static inline double nf_real_of(const nf_format *f, nf_number x) {
  return !f->is_integer ? x.real : f->is_unsigned ? (double)(uint64_t)x.whole : (double)x.whole;
}

typedef struct {
  nf_bounds bounds;
  nf_tensor_style style;
  int64_t count, length; // of all, and of the last dim
  uint64_t seed;
  // For floats. Where the rows differ, many stay ordinary, so that a NaN shows what it reaches.
  bool is_typical, are_alike, plants_in_all;
  int64_t chosen_row;
  double size;
  // For integers.
  bool is_small, has_singles, is_padding_high;
  int64_t run, padding;
} nf_tensor_rule;

// A row of floats. `planted` is put from `from` up to `to`, or else everywhere but there.
typedef struct {
  nf_row_style style;
  double size, spread, sign, planted;
  bool fills_range, is_outside, is_at_random;
  int64_t from, to;
} nf_row_rule;

nf_tensor_rule nf_draw_tensor_rule(const nf_bounds *bounds, nf_tensor_style style, bool is_typical,
                                   int64_t count, int64_t length, nf_rng *rng);
nf_row_rule nf_row_rule_of(const nf_tensor_rule *t, int64_t row);
// It may still be outside the bounds.
nf_number nf_drawn_number(const nf_tensor_rule *t, const nf_row_rule *r, int64_t row, int64_t i);

#endif
