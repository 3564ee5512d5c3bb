// Softmax, and its logarithms. reference/shares.h has what is due.
#include "reference/rows.h"
#include "reference/shares.h"
#include "reference/values.h"

#include <float.h>
#include <math.h>

static nf_op_row ops[] = {[NF_SHARE] = {"softmax", true, NF_VALUE_OUTPUT, "x, rows, n",
                                        .signature = "x: T[rows, n] -> value: T[rows, n]"},
                          [NF_LOG_OF_SHARE] = {"logsoftmax", true, NF_VALUE_OUTPUT, "x, rows, n",
                                               .signature = "x: T[rows, n] -> value: T[rows, n]"},
                          [NF_LOG_OF_SUM] = {"logsumexp", true, NF_VALUE_OUTPUT, "x, rows, n",
                                             .signature = "x: T[rows, n] -> value: T[rows]"},
                          {0}};

enum { MASKED_ROW, INFINITE_ROW, ACCURACY };
static nf_rule rules[] = {[MASKED_ROW] = {"masked_row", {"unspecified", "nan", "zero", "uniform"}},
                          [INFINITE_ROW] = {"infinite_row", {"unspecified", "nan", "limit"}},
                          [ACCURACY] = {"accuracy", {"bounded", "unspecified"}},
                          {0}};

bool nf_leaves_accuracy_open(const nf_contract *c) { return nf_setting(c, &rules[ACCURACY]); }

static int variant(const nf_spec *spec) { return (int)(nf_ops[spec->op] - ops); }

static void shape(const nf_spec *spec, nf_view *outputs) {
  if (variant(spec) == NF_LOG_OF_SUM)
    *outputs = nf_view_part(&spec->view, false);
}

// Logits that all count, about a level that may be huge; and a mask over one end.
static void restyle(const nf_format *f, void *x, int64_t n, nf_rng *rng) {
  enum { LEVELS = 61 };
  const double level =
      nf_one_in(rng, 2) ? 0 : ldexp(nf_one_in(rng, 2) ? 1 : -1, (int)nf_below_log(rng, 128));
  const double spread = ldexp(1, (int)nf_below(rng, 10) - 2),
               largest = nf_to_double(f, nf_largest(f));
  nf_bits logits[LEVELS];
  const int count = (int)nf_min(n, LEVELS), order = (int)nf_below(rng, 4);
  for (int i = 0; i < count; i++)
    logits[i] = nf_nearest(
        f, fmax(fmin(level + spread * (order < 2 ? i : (int)nf_below(rng, count)) / count, largest),
                -largest));
  for (int64_t i = 0, k = 0, tread = order < 2 ? (n + count - 1) / count : 1; i < n && order < 3;
       i += tread, k = (k + 1) % count)
    nf_fill(f->size, (char *)x + i * f->size, nf_min(tread, n - i),
            logits[order ? k : count - 1 - k]);
  const int64_t masked = nf_one_in(rng, 2)   ? 0
                         : nf_one_in(rng, 3) ? n - 1 - nf_below_log(rng, n)
                                             : nf_draw_near_tile(rng, n) % n;
  nf_fill(f->size, (char *)x + (nf_one_in(rng, 4) ? n - masked : 0) * f->size, masked,
          nf_special(f, true, nf_one_in(rng, 4) ? NF_LOSING_FINITE : NF_LOSING_INF));
}

static void draw_inputs(const nf_spec *spec, nf_rng *rng, void *const *inputs) {
  const nf_format *f = nf_spec_format(spec);
  const int64_t n = nf_view_length(&spec->view),
                rows = nf_one_in(rng, 4) ? 0 : nf_view_slices(&spec->view);
  for (int64_t row = 0; n && row < rows; row += 1 + nf_below(rng, 2))
    restyle(f, (char *)inputs[0] + row * n * f->size, n, rng);
}

// The arithmetic is in f32 for narrower dtypes. In f64, ours errs as much as the kernel's. A result
// may be rounded to its dtype a few times, and flushed where the arithmetic's would be.
static nf_sharing sharing_of(const nf_spec *spec, const nf_contract *contract) {
  const nf_format *f = nf_spec_format(spec);
  const bool is_double = f->size == 8;
  const double largest = nf_to_double(f, nf_largest(f));
  return (nf_sharing){(nf_share_form)variant(spec),
                      (nf_odd_row_rule)nf_setting(contract, &rules[MASKED_ROW]),
                      (nf_odd_row_rule)nf_setting(contract, &rules[INFINITE_ROW]),
                      nf_leaves_accuracy_open(contract),
                      .roundoff = is_double ? DBL_EPSILON : FLT_EPSILON / 2,
                      .fast_log = is_double ? 0 : 0x1p-21,
                      .rounding = ldexp(2, -f->mantissa),
                      .tiny = 2 * fmax(nf_to_double(f, 1), is_double ? DBL_MIN : FLT_MIN),
                      .overflow = largest + (largest - nf_to_double(f, nf_largest(f) - 1)) / 2};
}

static nf_set_rules set_rules(const nf_spec *spec, const nf_contract *contract) {
  return (nf_set_rules){.sharing = sharing_of(spec, contract)};
}

static nf_expected find_max(nf_slice x) {
  const nf_contract propagating = {.nan = NF_NAN_PROPAGATE};
  x.contract = &propagating;
  return nf_reduce(&x);
}

static double shifted(const nf_slice *x, const nf_totals *t, int64_t i) {
  return nf_shifted(t, nf_to_double(x->format, nf_element(x, i)));
}

// Returns the terms.
static const double *add_up(nf_work *w, const nf_sharing *r, const nf_slice *x, nf_totals *t) {
  double total = 0, live = 0, dead = 0, lost = 0, term = 0;
  double *terms = w->scratch(w, x->length * (int64_t)sizeof *terms);
  for (int64_t i = 0; i < x->length; i++) {
    if (!i || nf_element(x, i) != nf_element(x, i - 1))
      term = nf_term_of(shifted(x, t, i));
    terms[i] = term;
    live += term >= r->roundoff;
    dead += term >= r->roundoff ? 0 : term;
    const double sum = total + term; // Neumaier's, so that our own error does not grow with n
    lost += total >= term ? total - sum + term : term - sum + total;
    total = sum;
  }
  nf_set_sum(r, total + lost, live, dead, (double)x->length, t);
  t->growth = expm1(t->error);
  return terms;
}

// No bound excuses a negative probability. `terms` may be NULL.
static bool is_due(const nf_work *w, const nf_sharing *r, const nf_totals *t, const nf_slice *x,
                   const double *terms, int64_t i, int64_t output, nf_bits got,
                   nf_failure *failure) {
  const double d = r->form == NF_LOG_OF_SUM || t->is_constant ? 0 : shifted(x, t, i);
  const nf_due due = nf_due_of(r, t, d, r->form != NF_SHARE ? 0 : terms ? terms[i] : nf_term_of(d));
  const double error = nf_allowed_error(w->contract, due);
  const bool is_negative = r->form == NF_SHARE && nf_is_negative(w->format, got);
  return nf_is_close(w->format, output, got, due.want, is_negative ? fmin(error, due.want) : error,
                     failure);
}

enum { MOST_READINGS = 4 };

// What each setting that the contract leaves open makes of a slice. A NaN may be passed over.
static int list_readings(nf_work *w, const nf_sharing *r, const nf_slice *x, const nf_expected *e,
                         nf_totals readings[MOST_READINGS]) {
  const double max = e->first < 0 ? -INFINITY : nf_to_double(x->format, nf_element(x, e->first));
  int count = 0;
  if (e->first_nan >= 0 || r->form != NF_LOG_OF_SUM)
    readings[count++] = (nf_totals){.is_constant = true, NAN};
  const int last = max == -INFINITY && r->form != NF_LOG_OF_SUM ? NF_AS_UNIFORM : NF_AS_LIMIT;
  for (int rule = NF_AS_LIMIT; rule <= last; rule++) {
    nf_totals *t = &readings[count++];
    *t = (nf_totals){max};
    if (!isfinite(max))
      nf_settle_odd_row(r, (nf_odd_row_rule)rule, t);
    if (!t->is_constant)
      add_up(w, r, x, t);
  }
  return count;
}

static nf_row_state judge_row(nf_work *w, int64_t row, nf_results got, nf_failure *failure) {
  const nf_format *f = w->format;
  const nf_sharing r = sharing_of(w->spec, w->contract);
  const nf_slice x = nf_row_of(w, row);
  const nf_expected e = find_max(x);
  nf_totals readings[MOST_READINGS] = {{e.has_value ? nf_to_double(f, e.value) : -INFINITY}};
  const double max = readings->max;
  const nf_odd_row_rule rule = nf_rule_for(&r, w->contract, e.has_signalling, max);
  const bool is_open = !isfinite(max) && rule == NF_ODD_ROW_IS_OPEN;
  const int count = is_open ? list_readings(w, &r, &x, &e, readings) : 1;
  if (!isfinite(max) && !is_open)
    nf_settle_odd_row(&r, rule, readings);
  w->judged_nan |= isnan(max) != 0;
  const double *terms = is_open || readings->is_constant ? NULL : add_up(w, &r, &x, readings);
  for (int64_t i = 0; i < w->each; i++) {
    const int64_t output = row * w->each + i;
    const nf_bits value = nf_load(f->size, got.value, output);
    bool passes = i && value == nf_load(f->size, got.value, output - 1) &&
                  nf_element(&x, i) == nf_element(&x, i - 1);
    nf_failure other;
    for (int k = 0; k < count && !passes; k++)
      passes = is_due(w, &r, &readings[k], &x, terms, i, output, value, k ? &other : failure);
    if (!passes) {
      failure->verdict = (nf_verdict){count > 1 ? NF_WRONG_VALUE : failure->verdict.kind, is_open};
      failure->winner = e.has_index ? e.index : 0;
      failure->origin = w->each == w->length ? i : -1;
      return NF_ROW_FAILS;
    }
  }
  return count > 1 ? NF_ROW_IS_SILENT : NF_ROW_PASSES;
}

static void judge(nf_work *w) { nf_judge_rows(w, judge_row); }

const nf_family nf_softmax_family = {
    "softmax",      NF_ALONG_AXIS,         .is_for_floats = true, .sets = NF_SHARES,
    .ops = ops,     .rules = rules,        .shape = shape,        .draw_inputs = draw_inputs,
    .judge = judge, .set_rules = set_rules};
