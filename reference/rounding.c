#include "reference/rounding.h"

#include "reference/excuses.h"
#include "reference/repeated.h"
#include "reference/rows.h"
#include "reference/terms.h"
#include "reference/values.h"

#include <float.h>
#include <math.h>

// The first runs have the inputs as they are, all larger, and all smaller with subnormals flushed.
enum { AS_GIVEN, LARGER, AT_RANDOM, SMALLER, RUNS = 51 };
// One run in so many is in f64. In f32, `1 + small` can round to the same number in every run,
// which hides that the output is sensitive.
enum { RUNS_FOR_EACH_WIDE = 8 };

bool nf_is_plainly_right(const nf_rounding *r, int tensor, int64_t at, nf_bits got) {
  const nf_format *f = r->exact.formats[tensor];
  const nf_number exact = r->exact.outputs[tensor][at], number = nf_number_of(f, got);
  return f->is_integer ? number.whole == exact.whole
                       : got == nf_bits_of(f, exact) ||
                             (isfinite(exact.real) &&
                              fabs(number.real - exact.real) <= 4 * r->nudge * fabs(exact.real));
}

// The rule under which an output with this exact result is not judged, or NF_ALL_SKIP_RULES.
static nf_skip_rule skip_rule_of(const nf_rounding *r, const nf_format *f, nf_number exact) {
  if (exact.whole == NF_DECLINED)
    return NF_SKIP_DECLINED;
  if (f->is_integer ? nf_number_of(f, nf_bits_of(f, exact)).whole != exact.whole
                    : isnan(exact.real) && !(r->classes & NF_HOLDS_NAN))
    return NF_SKIP_UNDEFINED;
  return !f->is_integer && isnan(exact.real) && r->exact.contract->nan == NF_NAN_UNSPECIFIED
             ? NF_SKIP_NAN
             : NF_ALL_SKIP_RULES;
}

void nf_rounding_take(nf_rounding *r, int tensor, const void *elements) {
  const nf_format *f = r->exact.formats[tensor];
  const nf_contract *c = r->exact.contract;
  const double relative = c->rtol.is_set ? c->rtol.amount : 4 * r->nudge,
               absolute = c->atol.is_set ? c->atol.amount : r->floor;
  nf_number *numbers = r->near.outputs[tensor];
  nf_load_numbers(f, elements, r->exact.counts[tensor], numbers);
  for (int64_t i = 0; i < r->exact.counts[tensor]; i++) {
    const nf_number exact = r->exact.outputs[tensor][i], got = numbers[i];
    const bool is_close =
        f->is_integer ? got.whole == exact.whole
                      : fabs(got.real - exact.real) <= relative * fabs(exact.real) + absolute &&
                            isfinite(exact.real);
    const nf_skip_rule rule = is_close ? NF_ALL_SKIP_RULES : skip_rule_of(r, f, exact);
    if (rule != NF_ALL_SKIP_RULES)
      r->skipped[rule]++;
    else if (is_close || (!f->is_integer && isnan(exact.real) && isnan(got.real)))
      r->judged++;
    else
      nf_add_suspect(r, tensor, i, nf_load(f->size, elements, i));
  }
}

static bool check_integer(const nf_rounding *r, const nf_suspect *s, nf_failure *failure) {
  const nf_format *f = r->exact.formats[s->tensor];
  const nf_contract *c = r->exact.contract;
  const nf_bits exact = nf_bits_of(f, nf_exact_of(r, s));
  if (c->rtol.is_set || c->atol.is_set)
    return nf_is_close(f, s->at, s->got, nf_to_double(f, exact),
                       floor(c->rtol.amount * fabs(nf_to_double(f, exact)) + c->atol.amount),
                       failure);
  const int64_t got = nf_number_of(f, s->got).whole;
  *failure = (nf_failure){{NF_WRONG_VALUE},
                          .expected = {.has_value = true, .value = exact},
                          .allowed = {s->at, 1, 1, 1, false, true,
                                      nf_bits_of(f, (nf_number){.whole = s->low}),
                                      nf_bits_of(f, (nf_number){.whole = s->high})}};
  return got >= s->low && got <= s->high;
}

// Where the exact result is not finite, a kernel may fairly meet inf - inf, or inf beside a NaN.
static bool check(nf_rounding *r, const nf_suspect *s, nf_failure *failure) {
  const nf_format *f = r->exact.formats[s->tensor];
  if (f->is_integer)
    return check_integer(r, s, failure);
  const double exact = nf_exact_of(r, s).real, got = nf_to_double(f, s->got);
  nf_bits rounded;
  const bool is_loose = !nf_ops[r->exact.spec->op]->only_adds,
             is_infinite =
                 is_loose && !isnan(exact) && (isinf(exact) || !nf_from_double(f, exact, &rounded));
  if (is_infinite ? isnan(got)
                  : is_loose && isnan(exact) && isinf(got) && r->classes & NF_HOLDS_INF)
    return true;
  const bool passes =
      nf_is_close(f, s->at, s->got, exact, isfinite(exact) ? nf_tolerance_of(r, s) : 0, failure);
  failure->allowed.nan |= is_infinite;
  return passes;
}

// Returns whether any is left. An output that passes only by a bound near its own size has not
// really been judged.
static bool settle_passing(nf_rounding *r) {
  int64_t left = 0;
  NF_FOR_SUSPECTS(s, r) {
    nf_failure unused;
    if (!check(r, s, &unused))
      r->suspects[left++] = *s;
    else if (s->spread > fmax(fabs(nf_exact_of(r, s).real), 1) / 4 || 4 * r->nudge > 0.25)
      r->skipped[NF_SKIP_SENSITIVE]++;
    else
      r->judged++;
  }
  r->suspect_count = left;
  return left > 0;
}

static void nudge_tensor(nf_rounding *r, int t, int run, nf_rng *rng) {
  const nf_binding *b = &r->exact.binding;
  const nf_domain *d = &b->signature->tensors[t].domain;
  const nf_format *f = r->exact.formats[t];
  const double nudge = fmin(r->nudge, NF_MOST_NUDGE), least = nf_is_in_f64(r) ? 0 : FLT_MIN,
               lowest = -nf_to_double(f, nf_largest(f)), lost = least * (r->terms - 1);
  for (nf_number *x = r->near.inputs[t]; x < r->near.inputs[t] + r->exact.counts[t]; x++) {
    const uint64_t chance = nf_random(rng);
    const double share = run == LARGER ? 1
                         : run == SMALLER
                             ? -1
                             : (chance & 1 ? 1 : -1) * (0.75 + (double)(chance >> 40) * 0x1p-25);
    // What a sum of tiny numbers loses to flushing does not shrink with them.
    const double part = fmax(nudge, fmin(lost / fabs(x->real), 0.75));
    double moved = run == SMALLER && fabs(x->real) < least ? 0 : x->real * (1 + part * share);
    moved = nf_is_in_f64(r) ? moved : (float)moved;
    if (!(x->real == lowest && isinf(moved)) && nf_may_move(b, d, f, x->real, moved))
      x->real = moved;
  }
}

// An output is judged only while all runs agree on whether it is finite, and an integer while they
// stay within a rounding of each other.
static void take_run(nf_rounding *r) {
  enum { MOST_INTEGER_SPREAD = 4 };
  NF_FOR_SUSPECTS(s, r) {
    const nf_format *f = r->exact.formats[s->tensor];
    const nf_number near = r->near.outputs[s->tensor][s->at], exact = nf_exact_of(r, s);
    bool agrees = near.whole != NF_DECLINED;
    if (f->is_integer) {
      s->low = nf_min(s->low, near.whole);
      s->high = nf_max(s->high, near.whole);
      agrees &= (uint64_t)s->high - (uint64_t)s->low <= MOST_INTEGER_SPREAD;
    } else {
      agrees &= isfinite(exact.real)
                    ? isfinite(near.real) ||
                          (!isnan(near.real) && nf_bits_of(f, near) == nf_bits_of(f, exact))
                : isnan(exact.real) ? !isfinite(near.real)
                                    : near.real == exact.real;
      s->spread = isfinite(near.real) ? fmax(s->spread, fabs(near.real - exact.real)) : s->spread;
    }
    if (!agrees)
      nf_leave_unjudged(r, s, NF_SKIP_SENSITIVE);
  }
}

static void report(nf_rounding *r) {
  uint32_t kinds[NF_MOST_TENSORS] = {0};
  NF_FOR_SUSPECTS(s, r) {
    nf_failure f = {0};
    r->judged++;
    check(r, s, &f);
    if (kinds[s->tensor] >> f.verdict.kind & 1)
      continue;
    kinds[s->tensor] |= 1U << f.verdict.kind;
    f.verdict.hazard =
        f.verdict.kind == NF_INACCURATE && nf_leaves_accuracy_open(r->exact.contract);
    f.tensor = s->tensor;
    f.output = s->at;
    f.got.value = s->got;
    r->fail(r, &f);
  }
}

// Returns whether any output is still in doubt.
static bool run_nudged(nf_rounding *r, int runs) {
  nf_rng rng = {0};
  bool is_open = settle_passing(r);
  for (int run = 0; is_open && run < runs; run++) {
    nf_rounding_copy_inputs(r);
    for (int t = 0; run != AS_GIVEN && t < r->exact.binding.signature->input_count; t++)
      if (!r->exact.formats[t]->is_integer)
        nudge_tensor(r, t, run, &rng);
    if (nf_rounding_evaluate_near(r, !nf_is_in_f64(r) && (run + 1) % RUNS_FOR_EACH_WIDE))
      take_run(r);
    is_open = settle_passing(r);
  }
  return is_open;
}

// Most outputs pass within the first runs, and then the terms need no measuring.
static bool is_any_in_doubt(nf_rounding *r) {
  if (!r->is_reference_built_in && run_nudged(r, SMALLER + 1))
    r->nudge = fmax(r->nudge, nf_nudge_of_terms(r, nf_terms_by_reference(r)));
  return run_nudged(r, RUNS);
}

void nf_rounding_judge(nf_rounding *r) {
  if (is_any_in_doubt(r)) {
    nf_spread_by_repeating(r);
    nf_tell_masks_apart(r);
    settle_passing(r);
    nf_excuse_nans(r);
    nf_excuse_undefined_rows(r);
    nf_excuse_overflows(r);
    report(r);
  }
  r->suspect_count = 0;
}
