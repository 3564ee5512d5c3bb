// The values that break reductions: a table to draw from, and classes to sort failures by.
#ifndef NF_VALUES_H
#define NF_VALUES_H

#include "reference/dtype.h"
#include "reference/random.h"

// Places in the table.
enum {
  NF_WINNING_ONE = 1,
  NF_LOSING_ONE,
  NF_QUIET_NAN = 7,
  NF_WINNING_INF,
  NF_LOSING_INF,
  NF_NEGATIVE_ZERO,
  NF_NEGATIVE_NAN,
  NF_WINNING_FINITE = 14,
  NF_LOSING_FINITE,
  NF_WINNING_SUBNORMAL,
  NF_SPECIAL_COUNT = 26
};

// From the simplest on, for max. For min, every number but the zeros is mirrored. A dtype that
// lacks one gives the nearest thing that it has.
nf_bits nf_special(const nf_format *f, bool is_max, int which);
nf_bits nf_draw_special(nf_rng *rng, const nf_format *f, bool is_max);
// The same value, its negation, a neighbour or a special one.
nf_bits nf_draw_rival(nf_rng *rng, const nf_format *f, nf_bits x);

enum {
  NF_HOLDS_NAN = 1 << 0,
  NF_HOLDS_ODD_NAN = 1 << 1, // negative, signalling or with a payload
  NF_HOLDS_INF = 1 << 2,
  NF_HOLDS_NEGATIVE_ZERO = 1 << 3,
  NF_HOLDS_SUBNORMAL = 1 << 4,
  NF_HOLDS_MAGNITUDE = 1 << 5, // for arithmetic: a number that is not ordinary
};

unsigned nf_classes(const nf_format *f, const void *elements, int64_t count);

// For arithmetic, a finite number is ordinary if it is 0 or has a magnitude between these.
#define NF_LEAST_ORDINARY 0x1p-12
#define NF_MOST_ORDINARY 16.0
// NF_HOLDS_NAN, NF_HOLDS_INF, NF_HOLDS_MAGNITUDE or 0.
unsigned nf_arithmetic_class(double x);

#endif
