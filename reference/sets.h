// The members of a family's outputs, as data. A GPU judges a family by this alone.
#ifndef NF_SETS_H
#define NF_SETS_H

#include "reference/sizes.h"
#include "reference/slice.h"

typedef enum {
  NF_NO_SETS,
  NF_WHOLE_SLICES,
  NF_PREFIXES,
  NF_RUNS,    // between bounds
  NF_GROUPS,  // of one id
  NF_WINDOWS, // of a plane
  NF_PAIRS,   // an element and its partner
  // The outputs of a slice are judged together.
  NF_RANKINGS,
  NF_SHARES,
} nf_set_kind;

static inline bool nf_is_of_rows(nf_set_kind kind) { return kind >= NF_RANKINGS; }

// One side of a plane. With no window, the windows share it out.
typedef struct {
  int64_t in, out, window, stride, pad;
} nf_side;

// For ranking.h.
typedef struct {
  nf_order order;
  int64_t nan_merit[2]; // by sign
  int64_t skipped;      // how many better elements come before the outputs
  bool descends, flushes, is_sorted, is_stable;
  bool is_silent; // on where NaNs go
} nf_ranking;

typedef enum { NF_SHARE, NF_LOG_OF_SHARE, NF_LOG_OF_SUM } nf_share_form;
// For a slice whose max is infinite. These are the words of two rules, in order.
typedef enum { NF_ODD_ROW_IS_OPEN, NF_ODD_ROW_IS_NAN, NF_AS_LIMIT, NF_AS_UNIFORM } nf_odd_row_rule;

// For shares.h.
typedef struct {
  nf_share_form form;
  nf_odd_row_rule masked, infinite;
  bool is_unbounded;         // the contract promises no accuracy
  double roundoff, fast_log; // errors of the arithmetic
  double rounding, tiny;     // and of a result: relative, and absolute
  double overflow;           // a greater magnitude does not round to a finite value
} nf_sharing;

typedef struct {
  bool counts_in_row; // an index is a position in the slice, and not one among the members
  // For groups: whether what `value` held is the first member, of one that has others or has none.
  bool starts_group, fills_group;
  nf_side sides[2];
  bool pads_with_zero;
  // For pairs: the partner, where there is no extra; and what the result may not exceed.
  nf_bits partner, ceiling;
  bool has_ceiling;
  nf_ranking ranking;
  nf_sharing sharing;
} nf_set_rules;

typedef struct {
  int64_t from, to;
  bool is_padded;
} nf_reach;

static inline nf_reach nf_reach_of(const nf_side *s, int64_t i) {
  if (!s->window)
    return (nf_reach){i * s->in / s->out, ((i + 1) * s->in + s->out - 1) / s->out};
  const int64_t from = i * s->stride - s->pad, to = from + s->window;
  return (nf_reach){nf_max(from, 0), nf_min(to, s->in), from < 0 || to > s->in};
}

// Members lie in one run, or with a `width` in runs that are `pitch` apart. This is the number of
// the one that is `distance` after the first, or is negative.
static inline int64_t nf_member_number(int64_t distance, int64_t width, int64_t pitch) {
  return !width || distance < 0     ? distance
         : distance % pitch < width ? distance / pitch * width + distance % pitch
                                    : -1;
}

// The better of a pair, on its way to the ceiling. Where the contract leaves that open, it is
// whichever explains the result, if there is one.
nf_bits nf_before_ceiling(const nf_slice *pair, const nf_bits *got);

#endif
