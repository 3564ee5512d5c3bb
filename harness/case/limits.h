// The calls that a target takes. They bound generation, shrinking and replay alike.
#ifndef NF_LIMITS_H
#define NF_LIMITS_H

#include "harness/base/error.h"
#include "harness/case/case.h"

#include <nanfuzz/target.h>

// No dim, stride, element count or byte count goes past this, so their products are checked once.
#define NF_HUGE ((int64_t)1 << 40)
#define NF_DEFAULT_MAX_BYTES ((int64_t)256 << 20)

enum { NF_ALL_OPS = (1 << NF_OP_COUNT) - 1, NF_ALL_DTYPES = (1 << NF_DTYPE_COUNT) - 1 };

// Beside the public flags: every axis at once, which Python calls axis=None.
enum { NF_TAKES_ALL_AXES = NF_TAKES_EMPTY << 1 };

enum { NF_MOST_LISTED = 64 };

// min, min + step, ... up to max; or, if there is a list, just its members, which ascend.
typedef struct {
  int64_t min, max, step;
  int listed;
  int64_t list[NF_MOST_LISTED];
} nf_range;

typedef struct {
  unsigned ops, dtypes; // a bit for each nf_op and nf_dtype
  unsigned takes;       // NF_TAKES_*
  nf_range length, rows;
  int64_t max_bytes;
  bool bars_nan;
} nf_limits;

#define NF_ANY_SIZE ((nf_range){0, NF_HUGE, 1})

// "N", "MIN:MAX" or "MIN:MAX:STEP"; an end that is left out is open.
bool nf_range_parse(const char *text, nf_range *range, nf_error *error);
// One of those, or several between commas.
bool nf_range_parse_list(const char *text, nf_range *range, nf_error *error);
bool nf_range_has(nf_range range, int64_t n);
// The largest member up to n, or else the smallest.
int64_t nf_range_clamp(nf_range range, int64_t n);
// The smallest member above n, or else what is above its max.
int64_t nf_range_next(nf_range range, int64_t n);
// Its min is above its max if they share nothing.
nf_range nf_range_intersect(nf_range a, nf_range b);

static inline bool nf_view_is_whole(const nf_view *view) {
  return view->rank > 1 && view->axes == (1U << view->rank) - 1;
}
// The NF_TAKES_* that a target needs for this view.
unsigned nf_view_needs(const nf_view *view);
// Those of them that are about memory, not about axes.
static inline unsigned nf_view_layout(const nf_view *view) {
  return nf_view_needs(view) & ~(unsigned)(NF_TAKES_ANY_AXIS | NF_TAKES_AXIS_SETS);
}
// What --max-bytes counts: the input, in memory or as a dense array if that is larger.
int64_t nf_spec_bytes(const nf_spec *spec);
// The most slices in one call: their outputs take memory too.
int64_t nf_most_slices(int64_t max_bytes);
// Where NaN is barred, puts a number in the place of each.
void nf_limits_fit_values(const nf_limits *limits, const nf_spec *spec, void *slices);
// Why the call is outside the limits, or NULL.
const char *nf_limits_refusal(const nf_limits *limits, const nf_spec *spec);

#endif
