// What the outputs of a softmax must be, and how nearly, from the totals of their slice.
// docs/ops.md derives the bound.
#ifndef NF_SHARES_H
#define NF_SHARES_H

#include "reference/sets.h"

#include <math.h>

typedef struct {
  double max, sum, log_sum;
  double error, growth; // the relative one of a kernel's sum; and at most its expm1
  bool is_flat;         // all elements count alike
  bool is_constant;
  double constant;
} nf_totals;

// The rule for a slice whose max is a NaN or infinite.
static inline nf_odd_row_rule nf_rule_for(const nf_sharing *r, const nf_contract *c,
                                          bool has_signalling, double max) {
  if (!isnan(max))
    return max < 0 ? r->masked : r->infinite;
  return c->nan == NF_NAN_PROPAGATE && !(has_signalling && c->signalling) ? NF_ODD_ROW_IS_NAN
                                                                          : NF_ODD_ROW_IS_OPEN;
}

// Sets what a rule gives for such a slice. The log of a sum of infinities needs no rule.
static inline void nf_settle_odd_row(const nf_sharing *r, nf_odd_row_rule rule, nf_totals *t) {
  t->is_flat = rule == NF_AS_UNIFORM;
  t->is_constant = true;
  if (rule == NF_ODD_ROW_IS_NAN || isnan(t->max))
    t->constant = NAN;
  else if (r->form == NF_LOG_OF_SUM)
    t->constant = t->max;
  else if (t->max < 0 && rule == NF_AS_LIMIT)
    t->constant = r->form == NF_SHARE ? 0 : -INFINITY;
  else
    t->is_constant = false;
}

// A NaN counts as masked.
static inline double nf_shifted(const nf_totals *t, double x) {
  return isnan(x) ? -INFINITY : t->is_flat || x == t->max ? 0 : x - t->max;
}
static inline double nf_term_of(double shifted) { return shifted < -750 ? 0 : exp(shifted); }

// `live` counts the terms that are no less than the roundoff, and `dead` is the sum of the others.
// However long the slice, its probabilities must add up to within a sixteenth of 1.
static inline void nf_set_sum(const nf_sharing *r, double sum, double live, double dead,
                              double length, nf_totals *t) {
  t->sum = sum;
  t->log_sum = log(sum);
  t->error =
      fmin(r->roundoff * (8 * live + 4 * log(live) + 16) + dead * (2 + 8 * r->roundoff * length),
           0x1p-4);
}

typedef struct {
  double want, relative, absolute;
} nf_due;

static inline nf_due nf_exact_due(const nf_sharing *r, const nf_totals *t, double shifted,
                                  double term) {
  const double u = r->roundoff;
  if (r->form == NF_LOG_OF_SUM)
    return (nf_due){t->max + t->log_sum, 0,
                    t->error + r->fast_log + 4 * u * (fabs(t->max) + t->log_sum)};
  if (r->form == NF_LOG_OF_SHARE)
    return (nf_due){shifted - t->log_sum, 4 * u, t->error + r->fast_log};
  return (nf_due){term / t->sum, t->growth + (1 + t->growth) * 4 * u * fmin(-shifted, 750), 0};
}

// With the rounding of the result.
static inline nf_due nf_due_of(const nf_sharing *r, const nf_totals *t, double shifted,
                               double term) {
  const nf_due due = t->is_constant ? (nf_due){t->constant} : nf_exact_due(r, t, shifted, term);
  const double unbounded = r->form == NF_SHARE ? 1 : fmin(r->overflow, 0x1p1023) / 2;
  return (nf_due){due.want, due.relative + r->rounding,
                  (r->is_unbounded && !t->is_constant ? unbounded : due.absolute) + r->tiny};
}

static inline double nf_allowed_error(const nf_contract *c, nf_due due) {
  return (c->rtol.is_set ? c->rtol.amount : due.relative) * fabs(due.want) +
         (c->atol.is_set ? c->atol.amount : due.absolute);
}

#endif
