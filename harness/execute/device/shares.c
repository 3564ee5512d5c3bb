// Judges softmax outputs. One passes here only if it is inside its error bound by more than this
// arithmetic may differ from the CPU's. The rest are left for the CPU to judge.
#include "reference/shares.h"
#include "harness/execute/device/team.h"

enum { SHARES_SEEN, TOP_KEY, SUM_OF_TERMS, LIVE_TERMS, DEAD_TERMS };

NF_ALWAYS_INLINE double number_of(const nf_format *f, nf_bits x) {
  const int bias = (1 << (8 * f->size - 2 - f->mantissa)) - 1;
  const double magnitude = nf_is_nan(f, x) ? NAN
                           : nf_is_inf(f, x)
                               ? INFINITY
                               : (nf_double){nf_magnitude(f, x) << (52 - f->mantissa)}.number *
                                     nf_power_of_two(1023 - bias);
  return x & f->sign ? -magnitude : magnitude;
}

NF_ALWAYS_INLINE void find_top(nf_team *k) {
  uint64_t top = 0, seen = 0;
  NF_FOR_EACH(i, k->elements) {
    const nf_bits x = nf_team_element(k, i);
    seen |= nf_nans_in(&k->state->format, x);
    top = nf_combine(NF_BY_MAX, top, nf_key(&k->state->format, x));
  }
  nf_team_reduce(k, SHARES_SEEN, NF_BY_OR, seen);
  nf_team_reduce(k, TOP_KEY, NF_BY_MAX, top);
}

NF_ALWAYS_INLINE double shifted_at(const nf_team *k, const nf_totals *t, int32_t i) {
  return nf_shifted(t, number_of(&k->state->format, nf_team_element(k, i)));
}

NF_ALWAYS_INLINE void add_terms(nf_team *k, const nf_sharing *r, const nf_totals *t) {
  double sum = 0, dead = 0;
  uint32_t live = 0;
  NF_FOR_EACH(i, k->elements) {
    const double term = nf_term_of(shifted_at(k, t, i));
    sum += term;
    live += term >= r->roundoff;
    dead += term >= r->roundoff ? 0 : term;
  }
  nf_team_reduce(k, SUM_OF_TERMS, NF_BY_REAL_SUM, (nf_double){.number = sum}.bits);
  nf_team_reduce(k, LIVE_TERMS, NF_BY_SUM, live);
  nf_team_reduce(k, DEAD_TERMS, NF_BY_REAL_SUM, (nf_double){.number = dead}.bits);
}

// Stricter than nf_is_close. In f64, half of the bound is set aside for the judge's own error.
NF_ALWAYS_INLINE bool is_plainly_close(const nf_thread_state *s, const nf_sharing *r, nf_bits got,
                                       nf_due due) {
  const nf_format *f = &s->format;
  const double number = number_of(f, got), size = fabs(due.want);
  if (isnan(due.want) || (r->form == NF_SHARE && number < 0))
    return isnan(number);
  const double slack = (due.relative * size + due.absolute) * (f->size == 8 ? 0.5 : 0x1p-16),
               error = nf_allowed_error(&s->task->series.contract, due) - slack;
  if (isnan(number))
    return !f->has_inf && (isinf(size) || size - slack > r->overflow);
  const nf_bits end = nf_extreme(f, due.want > 0);
  const bool is_at_end = got == end || (f->size == 1 && f->has_inf && got == end - 1);
  return isinf(size)
             ? is_at_end
             : fabs(number - due.want) <= error || (is_at_end && size + error > r->overflow);
}

NF_ALWAYS_INLINE void check_shares(nf_team *k, const nf_sharing *r, nf_totals t,
                                   bool may_be_masked) {
  const uint64_t *words = k->totals.words;
  bool are_close = true;
  if (!t.is_constant)
    nf_set_sum(r, (nf_double){words[SUM_OF_TERMS]}.number, (double)words[LIVE_TERMS],
               (nf_double){words[DEAD_TERMS]}.number, (double)k->state->task->length, &t);
  t.growth = t.error;
  NF_FOR_EACH(i, k->outputs) {
    const double shifted = t.is_constant ? 0 : shifted_at(k, &t, i);
    const nf_bits got = nf_team_result(k, i).value;
    are_close &=
        (may_be_masked &&
         number_of(&k->state->format, got) == (r->form == NF_SHARE ? 0 : -INFINITY)) ||
        is_plainly_close(k->state, r, got,
                         nf_due_of(r, &t, shifted, r->form == NF_SHARE ? nf_term_of(shifted) : 0));
  }
  nf_team_reduce(k, SHARES_SEEN, NF_BY_OR, are_close ? 0 : NF_SAW_UNDECIDED);
}

NF_ALWAYS_INLINE nf_row_verdict judge_shares(nf_team *k) {
  const nf_format *f = &k->state->format;
  const nf_sharing r = k->state->task->rules.sharing;
  const uint64_t *words = k->totals.words;
  if (nf_is_in_pass(k, 0))
    find_top(k);
  nf_totals t = {words[SHARES_SEEN] & NF_SAW_NAN ? NAN
                                                 : number_of(f, nf_of_key(f, words[TOP_KEY]))};
  // Of an open slice, only the usual results pass here: NaN, and what a masked element gives.
  const nf_odd_row_rule rule = nf_rule_for(&r, &k->state->task->series.contract,
                                           words[SHARES_SEEN] & NF_SAW_SIGNALLING, t.max);
  const bool is_open =
      !isfinite(t.max) && rule == NF_ODD_ROW_IS_OPEN && (r.form != NF_LOG_OF_SUM || isnan(t.max));
  if (!isfinite(t.max))
    nf_settle_odd_row(&r, is_open ? NF_ODD_ROW_IS_NAN : rule, &t);
  if (nf_is_in_pass(k, 1) && !t.is_constant)
    add_terms(k, &r, &t);
  if (nf_is_in_pass(k, 2))
    check_shares(k, &r, t, is_open && t.max < 0);
  return (nf_row_verdict){(unsigned)words[SHARES_SEEN], .is_open = is_open};
}

NF_STAGE(nf_judge_shares) {
  const nf_thread_state s = nf_thread_state_of(workspace, frames);
  nf_run_teams(&s, pass, judge_shares);
}
