// Softmax, and its logarithms. docs/ops.md derives the error bound.
#include "reference/rows.h"
#include "reference/values.h"

#include <float.h>
#include <math.h>

enum { SOFTMAX, LOGSOFTMAX, LOGSUMEXP };

static nf_op_row ops[] = {[SOFTMAX] = {"softmax", true, NF_VALUE_OUTPUT, "x, rows, n"},
                          [LOGSOFTMAX] = {"logsoftmax", true, NF_VALUE_OUTPUT, "x, rows, n"},
                          [LOGSUMEXP] = {"logsumexp", true, NF_VALUE_OUTPUT, "x, rows, n"},
                          {0}};

enum { MASKED_ROW, INFINITE_ROW };
enum { UNSPECIFIED, ALL_NAN, LIMIT, UNIFORM };
static nf_rule rules[] = {[MASKED_ROW] = {"masked_row", {"unspecified", "nan", "zero", "uniform"}},
                          [INFINITE_ROW] = {"infinite_row", {"unspecified", "nan", "limit"}},
                          {0}};

static int variant(const nf_spec *spec) { return (int)(nf_ops[spec->op] - ops); }

static void shape(const nf_spec *spec, nf_view *outputs) {
  if (variant(spec) == LOGSUMEXP)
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

// What a slice's outputs are made of.
typedef struct {
  double max, sum, log_sum, error; // the last is the relative one of a kernel's sum
  double *terms;
  int64_t at;           // of the max, or of a NaN
  bool is_nan, is_flat; // all elements count alike
} totals;

// Of the arithmetic, which is in f32 for narrower dtypes. In f64, ours errs as much as the
// kernel's.
static double roundoff(const nf_format *f) { return f->size == 8 ? DBL_EPSILON : FLT_EPSILON / 2; }

static totals find_max(const nf_slice *x, bool *has_signalling) {
  const nf_contract propagating = {.nan = NF_NAN_PROPAGATE};
  nf_slice s = *x;
  s.contract = &propagating;
  const nf_expected e = nf_reduce(&s);
  *has_signalling = e.has_signalling;
  return (totals){e.has_value ? nf_to_double(x->format, e.value) : -INFINITY,
                  .at = e.has_index ? e.index : 0, .is_nan = e.first_nan >= 0};
}

static double shifted(const nf_slice *x, const totals *t, int64_t i) {
  const double number = nf_to_double(x->format, nf_element(x, i));
  return t->is_flat || number == t->max ? 0 : number - t->max;
}

static void add_up(nf_work *w, const nf_slice *x, totals *t) {
  const double u = roundoff(w->format);
  double live = 0, dead = 0, lost = 0, term = 0;
  t->terms = w->scratch(w, x->length * (int64_t)sizeof *t->terms);
  for (int64_t i = 0; i < x->length; i++) {
    if (!i || nf_element(x, i) != nf_element(x, i - 1)) {
      const double d = shifted(x, t, i);
      term = d < -750 ? 0 : exp(d);
    }
    t->terms[i] = term;
    live += term >= u;
    dead += term >= u ? 0 : term;
    const double sum = t->sum + term; // Neumaier's, so that our own error does not grow with n
    lost += t->sum >= term ? t->sum - sum + term : term - sum + t->sum;
    t->sum = sum;
  }
  t->sum += lost;
  t->log_sum = log(t->sum);
  t->error = u * (8 * live + 4 * log(live) + 16) + dead * (2 + 8 * u * (double)x->length);
}

typedef struct {
  double want, relative, absolute;
} target;

static target target_of(const nf_work *w, const nf_slice *x, const totals *t, double growth,
                        int64_t i) {
  const double u = roundoff(w->format), fast_log = w->format->size == 8 ? 0 : 0x1p-21;
  if (variant(w->spec) == LOGSUMEXP)
    return (target){t->max + t->log_sum, 0,
                    t->error + fast_log + 4 * u * (fabs(t->max) + t->log_sum)};
  const double d = shifted(x, t, i);
  if (variant(w->spec) == LOGSOFTMAX)
    return (target){d - t->log_sum, 4 * u, t->error + fast_log};
  return (target){t->terms[i] / t->sum, growth + (1 + growth) * 4 * u * fmin(-d, 750), 0};
}

// Where the contract has a rule for it: one value for all outputs, or else totals that give them.
static bool settle_odd_row(const nf_work *w, totals *t, bool has_signalling, double *constant) {
  const nf_contract *c = w->contract;
  if (t->is_nan) {
    *constant = NAN;
    return c->nan == NF_NAN_PROPAGATE && !(has_signalling && c->signalling);
  }
  const int setting = nf_setting(c, &rules[t->max < 0 ? MASKED_ROW : INFINITE_ROW]);
  t->is_flat = setting == UNIFORM;
  if (setting == ALL_NAN)
    *constant = NAN;
  else if (variant(w->spec) == LOGSUMEXP)
    *constant = t->max;
  else if (t->max < 0 && setting == LIMIT)
    *constant = variant(w->spec) == SOFTMAX ? 0 : -INFINITY;
  return setting != UNSPECIFIED;
}

static nf_row_state judge_row(nf_work *w, int64_t row, nf_results got, nf_failure *failure) {
  const double no_constant = 1;
  const nf_format *f = w->format;
  const nf_contract *c = w->contract;
  const nf_slice x = nf_row_of(w, row);
  bool has_signalling = false;
  totals t = find_max(&x, &has_signalling);
  double constant = no_constant;
  if (!isfinite(t.max) && !settle_odd_row(w, &t, has_signalling, &constant))
    return NF_ROW_IS_SKIPPED;
  w->judged_nan |= t.is_nan;
  const bool is_computed = constant == no_constant;
  if (is_computed)
    add_up(w, &x, &t);
  // A result may be rounded to its dtype a few times, and flushed where the arithmetic's would be.
  const double rounding = ldexp(2, -f->mantissa), growth = expm1(t.error);
  const double tiny = 2 * fmax(nf_to_double(f, 1), f->size == 8 ? DBL_MIN : FLT_MIN);
  for (int64_t i = 0; i < w->each; i++) {
    const int64_t output = row * w->each + i;
    const nf_bits value = nf_load(f->size, got.value, output);
    if (i && value == nf_load(f->size, got.value, output - 1) &&
        nf_element(&x, i) == nf_element(&x, i - 1))
      continue;
    const target due = is_computed ? target_of(w, &x, &t, growth, i) : (target){constant};
    const double error =
        (c->rtol.is_set ? c->rtol.amount : due.relative + rounding) * fabs(due.want) +
        (c->atol.is_set ? c->atol.amount : due.absolute + tiny);
    if (!nf_is_close(w, output, value, due.want, error, failure)) {
      failure->winner = t.at;
      failure->origin = w->each == w->length ? i : -1;
      return NF_ROW_FAILS;
    }
  }
  return NF_ROW_PASSES;
}

static void judge(nf_work *w) { nf_judge_rows(w, judge_row); }

const nf_family nf_softmax_family = {
    "softmax",      NF_ALONG_AXIS,  .is_for_floats = true,      .ops = ops,
    .rules = rules, .shape = shape, .draw_inputs = draw_inputs, .judge = judge};
