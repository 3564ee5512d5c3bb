#include "harness/findings/triage.h"

#include "harness/findings/map.h"

#include "harness/base/process.h"

#include <math.h>

typedef struct {
  bool with_history, cold, many_times;
} attempt;

// Cheapest first. A warm host is fast, but may lend a case state that a fresh one lacks.
static const attempt attempts[] = {
    {false, false, false}, {false, true, false}, {true, true, false}, {false, false, true}};

enum { MANY = 4000, RATE_RUNS = 20 };
static const double many_seconds = 1, short_timeout = 0.25;

// Sets *fails, and the witness's failure if it does.
static bool rerun(nf_trial *trial, nf_witness *w, bool fresh, bool *fails, int *calls,
                  nf_error *error) {
  nf_outcome outcome;
  trial->fresh = fresh;
  if (!nf_trial_run_case(trial, &w->c, &outcome, error))
    return false;
  const nf_failure *failure = nf_outcome_find(&outcome, w->failure.verdict);
  for (int i = 0; i < outcome.failure_count; i++) // of several slices, the one that was meant
    if (outcome.failures[i].slice == w->failure.slice &&
        nf_same_verdict(outcome.failures[i].verdict, w->failure.verdict))
      failure = &outcome.failures[i];
  *fails = failure != NULL;
  *calls += outcome.calls;
  if (failure) {
    w->failure = *failure;
    memcpy(w->message, outcome.message, sizeof w->message);
  }
  return true;
}

// Runs ever more repeats until it fails, and leaves enough of them to fail nearly always.
static bool rerun_many_times(nf_trial *trial, nf_witness *w, bool *fails, int *calls,
                             nf_error *error) {
  const double until = nf_now() + many_seconds;
  int made = 0;
  *fails = false;
  for (w->c.repeat = 2; !*fails && made < MANY && nf_now() < until;
       w->c.repeat = (int)nf_min(2LL * w->c.repeat, MANY))
    if (!rerun(trial, w, false, fails, &made, error))
      return false;
  w->c.repeat = 8 * made;
  *calls += made;
  return true;
}

// In a fresh host. A case that fails only now and then gets the repeats that its rate calls for.
static bool confirm(nf_trial *trial, nf_witness *w, bool cold, nf_rate *rate, nf_error *error) {
  const nf_kind kind = w->failure.verdict.kind;
  const int repeat = w->c.repeat;
  const double until = nf_now() + many_seconds;
  bool fails = false, fails_fresh = false;
  *rate = (nf_rate){0};
  // Rounds end at a failure, so the calls that they take measure the rate.
  for (int round = 0; round == 0 || (round < RATE_RUNS && !cold && kind != NF_HANG &&
                                     kind != NF_CRASH && kind != NF_LEAK && nf_now() < until);
       round++) {
    if (!rerun(trial, w, round == 0, &fails, &rate->runs, error))
      return false;
    rate->failures += fails;
    fails_fresh |= fails && round == 0;
  }
  if (fails_fresh && rate->failures == 1 && rate->runs == RATE_RUNS && repeat == 1)
    rate->failures = 0; // it may need a fresh host, which the next attempt gives it
  if (kind == NF_LEAK)  // all the calls together are one run
    rate->runs = 1;
  if (rate->failures && rate->failures < rate->runs && !cold)
    w->c.repeat = (int)nf_min(nf_max(repeat, 16LL * rate->runs / rate->failures), NF_MAX_REPEAT);
  return true;
}

// Failures that come and go, or need earlier calls, are slow to minimize, and end at another case
// each time. One new finding stands for all those with its verdict.
static bool has_elusive_twin(const nf_triage *t, const nf_witness *w) {
  for (int i = 0; i < t->findings->count; i++) {
    nf_finding *f = t->findings->items[i];
    if (f->target == t->target && !f->known &&
        nf_same_verdict(f->witness.failure.verdict, w->failure.verdict) &&
        (f->witness.c.before || f->rate.failures < f->rate.runs || !f->witness.is_minimal)) {
      t->findings->last = f;
      return true;
    }
  }
  return false;
}

static bool try_attempt(const nf_triage *t, nf_witness *w, attempt how, double seconds, bool *done,
                        int *calls, nf_error *error) {
  bool fails = false;
  w->c.is_fresh = how.cold;
  while (!how.with_history && w->c.before)
    nf_case_drop_before(&w->c, 0);
  // Each run of a hang waits out the clock. Only the confirmation has the full time.
  if (w->failure.verdict.kind == NF_HANG && !t->target->subject.compiles_per_shape)
    t->trial->timeout = fmin(t->target->subject.setup.timeout, short_timeout);
  if (how.many_times ? !rerun_many_times(t->trial, w, &fails, calls, error)
                     : !rerun(t->trial, w, how.cold, &fails, calls, error))
    return false;
  *done = fails && (how.cold || how.many_times) && has_elusive_twin(t, w);
  if (!fails || *done)
    return true;
  if (!nf_minimize(t->trial, w, how.cold, t->budget, error))
    return false;
  t->trial->timeout = 0;
  *done = nf_findings_merge(t->findings, t->target, w) != NULL;
  nf_rate rate;
  if (*done || !confirm(t->trial, w, how.cold, &rate, error))
    return *done;
  *done = rate.failures > 0;
  return !*done || nf_findings_merge(t->findings, t->target, w) ||
         nf_findings_add(t->findings, t->target, w, rate, seconds, nf_map_failures(t->trial, w),
                         error);
}

// Millions of distinct values would take minutes and gigabytes to write. Those that are kept lie
// about the element that should have won.
static void abridge(nf_witness *w) {
  enum { MOST_MARKS = 1 << 16 };
  nf_input *input = &w->c.calls[w->c.before];
  while (w->c.before && w->c.calls[0].mark_count > MOST_MARKS) {
    nf_case_drop_before(&w->c, 0);
    input--;
  }
  if (input->mark_count <= MOST_MARKS)
    return;
  const nf_expected *e = &w->failure.expected;
  const int64_t at = nf_max(w->failure.slice, 0) * nf_view_length(&input->spec.view) +
                     nf_max(e->by == NF_BY_EXTREME ? e->first : e->first_nan, 0);
  nf_input part = {input->spec, input->fill};
  for (int64_t i = 0; i < input->mark_count; i++)
    if (llabs(input->marks[i].position - at) < MOST_MARKS / 2)
      nf_input_add(&part, input->marks[i].position, input->marks[i].bits);
  nf_input_free(input);
  *input = part;
  nf_copy_text(w->boundary, sizeof w->boundary,
               "the input was too large to keep whole; what is left of it has not been run");
}

// As it was seen, or as far as it got: a failure is never dropped.
static bool keep(const nf_triage *t, nf_witness *w, nf_rate rate, double seconds, nf_error *error) {
  for (int i = 0; nf_interrupted() && i < t->findings->count; i++) {
    const nf_finding *f = t->findings->items[i];
    if (f->target == t->target && nf_same_verdict(f->witness.failure.verdict, w->failure.verdict))
      return true; // one more of a kind that is reported, cut short by the user
  }
  abridge(w);
  return has_elusive_twin(t, w) ||
         nf_findings_add(t->findings, t->target, w, rate, seconds, NULL, error) != NULL;
}

bool nf_triage_ready(const nf_triage *t, nf_error *error) {
  if (t->trial->subject || nf_trial_start(t->trial, &t->target->subject, error))
    return true;
  nf_trial_stop(t->trial);
  return false;
}

bool nf_triage_run(const nf_triage *t, nf_witness *seen, bool doubtful, double seconds,
                   nf_error *error) {
  nf_witness *w = nf_alloc(sizeof *w);
  bool ok = nf_triage_ready(t, error), done = false;
  int calls = 0;
  *w = *seen;
  w->c = nf_case_copy(&seen->c);
  t->findings->last = NULL;
  for (int i = 0; ok && !done && i < (doubtful ? 1 : NF_COUNT(attempts)); i++) {
    if (attempts[i].with_history && !seen->c.before)
      continue;
    nf_case_free(&w->c);
    *w = *seen;
    w->c = nf_case_copy(&seen->c);
    ok = try_attempt(t, w, attempts[i], seconds, &done, &calls, error);
    t->trial->timeout = 0;
  }
  if (!done && !doubtful && (ok || error->status == NF_EXIT_CANNOT_TEST)) {
    nf_error *unreported = nf_alloc(sizeof *unreported);
    w->is_minimal = false;
    bool kept =
        keep(t, ok ? seen : w, (nf_rate){0, ok ? calls : 0}, seconds, ok ? error : unreported);
    ok = ok && kept;
    free(unreported);
  }
  nf_case_free(&w->c);
  nf_case_free(&seen->c);
  free(w);
  return ok;
}
