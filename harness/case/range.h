// The sizes that a user allows.
#ifndef NF_RANGE_H
#define NF_RANGE_H

#include "harness/base/error.h"

#include <stdint.h>

// No dim, stride, element count or byte count goes past this, so their products are checked once.
#define NF_HUGE ((int64_t)1 << 40)

enum { NF_MOST_LISTED = 64 };

// min, min + step, ... up to max; or, if there is a list, just its members, which ascend.
typedef struct {
  int64_t min, max, step;
  int listed;
  int64_t list[NF_MOST_LISTED];
} nf_range;

#define NF_ANY_SIZE ((nf_range){0, NF_HUGE, 1})

// "N", "MIN:MAX" or "MIN:MAX:STEP"; an end that is left out is open.
bool nf_range_parse(const char *text, nf_range *range, nf_error *error);
// One such range, or several separated by commas.
bool nf_range_parse_list(const char *text, nf_range *range, nf_error *error);
bool nf_range_has(nf_range range, int64_t n);
// The largest member up to n, or else the smallest.
int64_t nf_range_clamp(nf_range range, int64_t n);
// The smallest member above n. If there is none, the result is above the range's max.
int64_t nf_range_next(nf_range range, int64_t n);
// The result's min is above its max if the ranges share nothing.
nf_range nf_range_intersect(nf_range a, nf_range b);

#endif
