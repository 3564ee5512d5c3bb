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

// For a max that is a NaN or infinite. False if the contract does not cover the slice.
static inline bool nf_settle_odd_row(const nf_sharing *r, const nf_contract *c, bool has_signalling,
                                     nf_totals *t) {
  const nf_odd_row_rule rule = t->max < 0 ? r->masked : r->infinite;
  t->is_constant = true;
  t->constant = NAN;
  if (isnan(t->max))
    return c->nan == NF_NAN_PROPAGATE && !(has_signalling && c->signalling);
  if (rule == NF_ODD_ROW_IS_NAN)
    return true;
  t->is_flat = rule == NF_AS_UNIFORM;
  if (r->form == NF_LOG_OF_SUM)
    t->constant = t->max;
  else if (t->max < 0 && rule == NF_AS_LIMIT)
    t->constant = r->form == NF_SHARE ? 0 : -INFINITY;
  else
    t->is_constant = false;
  return rule != NF_ODD_ROW_IS_OPEN;
}

static inline double nf_shifted(const nf_totals *t, double x) {
  return t->is_flat || x == t->max ? 0 : x - t->max;
}
static inline double nf_term_of(double shifted) { return shifted < -750 ? 0 : exp(shifted); }

// `live` counts the terms that are no less than the roundoff, and `dead` is the sum of the others.
static inline void nf_set_sum(const nf_sharing *r, double sum, double live, double dead,
                              double length, nf_totals *t) {
  t->sum = sum;
  t->log_sum = log(sum);
  t->error = r->roundoff * (8 * live + 4 * log(live) + 16) + dead * (2 + 8 * r->roundoff * length);
}

// Finite, since infinity would make a NaN of the bound.
static inline void nf_set_growth(double growth, nf_totals *t) { t->growth = fmin(growth, 1e300); }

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
  return (nf_due){due.want, due.relative + r->rounding, due.absolute + r->tiny};
}

static inline double nf_allowed_error(const nf_contract *c, nf_due due) {
  return (c->rtol.is_set ? c->rtol.amount : due.relative) * fabs(due.want) +
         (c->atol.is_set ? c->atol.amount : due.absolute);
}

#endif
