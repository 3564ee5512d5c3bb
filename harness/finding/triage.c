#include "harness/finding/triage.h"

#include "harness/base/process.h"
#include "harness/finding/chart.h"
#include "harness/finding/distil.h"
#include "harness/finding/failure_map.h"

#include <math.h>

typedef struct {
  bool with_history, cold, many_times;
  bool retries; // go on to `many_times` if one run passes
} attempt;

// Ways to reproduce a failure, cheapest first. A `cold` worker is fresh, with no leftover state.
static const attempt attempts[] = {
    {false, false, false}, {false, true, false}, {true, true, false}, {false, false, true}};

enum { MANY = 4000, RATE_RUNS = 20 };
static const double many_seconds = 1;

// Sets *fails, and the witness's failure if it does.
static bool rerun(nf_trial *trial, nf_witness *w, bool fresh, bool *fails, int *calls,
                  nf_error *error) {
  nf_outcome outcome;
  trial->fresh = fresh;
  if (!nf_trial_run_case(trial, &w->c, &outcome, error))
    return false;
  const nf_failure *failure = nf_outcome_like(&outcome, &w->failure);
  *fails = failure != NULL;
  *calls += outcome.calls;
  if (failure) {
    w->failure = *failure;
    nf_outcome_message(&outcome, failure, w->message);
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

// A hang from a race needs many tries. A call that was only slow uses up the time in one or two.
static bool measure_hang(nf_trial *trial, nf_witness *w, bool cold, nf_rate *rate,
                         nf_error *error) {
  bool fails = false, ok = rerun(trial, w, true, &fails, &rate->runs, error);
  for (const double until = nf_now() + many_seconds;
       ok && !fails && !cold && rate->runs < MANY && nf_now() < until;)
    ok = rerun(trial, w, false, &fails, &rate->runs, error);
  rate->failures = fails;
  return ok;
}

// Each round stops at its first failure, so failures per call measure the rate.
static bool measure_rate(const nf_triage *t, nf_witness *w, bool cold, nf_rate *rate,
                         nf_error *error) {
  const nf_kind kind = w->failure.verdict.kind;
  const double until = nf_now() + many_seconds;
  bool fails = false, fails_fresh = false;
  for (int round = 0; round == 0 || (round < RATE_RUNS && !cold && kind != NF_CRASH &&
                                     kind != NF_LEAK && nf_now() < until && !nf_triage_is_late(t));
       round++) {
    if (!rerun(t->trial, w, round == 0, &fails, &rate->runs, error))
      return false;
    rate->failures += fails;
    fails_fresh |= fails && round == 0;
  }
  if (fails_fresh && rate->failures == 1 && rate->runs == RATE_RUNS && w->c.repeat == 1)
    rate->failures = 0; // it may need a fresh worker, which the next attempt gives it
  if (kind == NF_LEAK)  // all the calls together are one run
    rate->runs = 1;
  return true;
}

// Reruns the case in a fresh worker. A flaky one gets as many repeats as its failure rate needs.
static bool confirm(const nf_triage *t, nf_witness *w, bool cold, nf_rate *rate, nf_error *error) {
  *rate = (nf_rate){0};
  if (w->failure.verdict.kind == NF_HANG ? !measure_hang(t->trial, w, cold, rate, error)
                                         : !measure_rate(t, w, cold, rate, error))
    return false;
  if (rate->failures && rate->failures < rate->runs && !cold)
    w->c.repeat =
        (int)nf_min(nf_max(w->c.repeat, 16LL * rate->runs / rate->failures), NF_MAX_REPEAT);
  return true;
}

// Failures that come and go, or need earlier calls, are slow to minimize, and end at another case
// each time. One new finding stands for all those with its verdict.
static bool has_similar_flaky_finding(const nf_triage *t, const nf_witness *w) {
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

// Only a failure that comes every time can be charted.
static void chart(const nf_triage *t, nf_finding *f) {
  nf_error *ignored = nf_alloc(sizeof *ignored);
  const nf_shrink_budget budget = nf_triage_budget(t, false, ignored);
  nf_known_entry *own = f->forms.count ? f->forms.entries : NULL;
  if (own && !f->known && !nf_is_arithmetic(f->traits.op) && !f->witness.is_racy &&
      f->witness.failure.slice >= 0 && f->rate.failures == f->rate.runs && !nf_triage_is_late(t)) {
    json_decref(own->chart);
    own->chart = nf_chart_draw(&budget, t->target, own->sample);
    f->is_unsaved = true;
  }
  free(ignored);
}

// Once time has run out, one finding for each verdict is enough. A new race stands for every wrong
// result, since it may give any.
static bool is_redundant(const nf_triage *t, const nf_witness *w) {
  return (nf_interrupted() || nf_triage_is_late(t)) &&
         (nf_findings_of_verdict(t->findings, t->target, w->failure.verdict, !nf_interrupted()) ||
          (w->failure.slice >= 0 && nf_findings_of_kind(t->findings, t->target, NF_RACE, true)));
}

// Merges the failure or adds a finding for it. *done is false if it passes in a fresh worker.
static bool file_finding(const nf_triage *t, nf_witness *w, bool cold, double seconds, bool *done,
                         nf_error *error) {
  const double timeout = t->trial->timeout;
  const nf_shrink_budget budget = nf_triage_budget(t, cold, error);
  if (w->is_minimal && !nf_characterize(&budget, w))
    return false;
  *done = nf_findings_merge(t->findings, t->target, w) || (!w->is_minimal && is_redundant(t, w));
  if (*done)
    return true;
  // A hang has the full time here, as any call in flight does.
  const bool is_hang = w->failure.verdict.kind == NF_HANG;
  nf_rate rate = {1, 1};
  t->trial->timeout = 0;
  if (is_hang)
    nf_set_deadline(0);
  if (!nf_known_match(&t->findings->known, t->target, w) && (is_hang || !nf_triage_is_late(t)) &&
      !confirm(t, w, cold, &rate, error))
    return false;
  *done = rate.failures > 0;
  if (!*done || nf_findings_merge(t->findings, t->target, w))
    return true;
  nf_finding *f = nf_findings_add(t->findings, t->target, w, rate, seconds,
                                  nf_map_failures(t->trial, w, budget.deadline), error);
  if (f)
    chart(t, f);
  t->trial->timeout = timeout;
  return f != NULL;
}

static bool has_form_near(const nf_triage *t, const nf_witness *w) {
  for (int i = 0; i < t->findings->count; i++)
    if (t->findings->items[i]->target == t->target &&
        nf_known_near(&t->findings->items[i]->forms, t->target, w))
      return true;
  return nf_known_near(&t->findings->known, t->target, w);
}

// Minimizing may jump to another fault. The original is new if it needs a far longer slice to fail.
static bool check_original(const nf_triage *t, nf_witness *original, nf_traits least,
                           double seconds, nf_error *error) {
  const nf_finding *first = t->findings->last;
  const nf_witness *w = first ? &first->witness : NULL;
  if (!first || (t->stops_on_first && !first->known) || !w->is_minimal || w->is_racy ||
      w->needs_total || w->c.repeat > 1 || original->c.repeat > 1 ||
      w->failure.verdict.kind == NF_HANG || nf_cause_has_place(w->failure.cause) || least.layout ||
      least.rows > nf_max(t->target->setup.limits.rows.min, 1))
    return true;
  const nf_shrink_budget budget = nf_triage_budget(t, false, error);
  bool is_apart = false, done = false;
  const bool ok = nf_approach(&budget, original, least.length, &is_apart);
  if (!is_apart || (original->is_minimal ? has_form_near(t, original) : !first->known))
    return ok;
  if (ok)
    return file_finding(t, original, false, seconds, &done, error);
  nf_error *unreported = nf_alloc(sizeof *unreported);
  nf_triage_keep(t, original, seconds, unreported);
  free(unreported);
  return false;
}

static bool try_attempt(const nf_triage *t, nf_witness *w, attempt how, double seconds, bool *done,
                        int *calls, nf_error *error) {
  bool fails = false;
  w->c.is_fresh = how.cold;
  while (!how.with_history && w->c.before)
    nf_case_drop_before(&w->c, 0);
  // Each run of a hang waits out the clock. Only the confirmation has the full time.
  if (w->failure.verdict.kind == NF_HANG && !nf_may_compile(&t->target->setup))
    t->trial->timeout = fmin(t->target->setup.worker.timeout, NF_SHORT_TIMEOUT);
  if (!how.many_times && !rerun(t->trial, w, how.cold, &fails, calls, error))
    return false;
  how.many_times |= how.retries && !fails;
  if (how.many_times && !rerun_many_times(t->trial, w, &fails, calls, error))
    return false;
  const bool is_flaky = how.cold || how.many_times;
  *done = fails && (is_flaky ? has_similar_flaky_finding(t, w)
                             : nf_cause_has_place(w->failure.cause) &&
                                   nf_findings_with_form(t->findings, t->target, w));
  if (!fails || *done)
    return true;
  const nf_shrink_budget budget = nf_triage_budget(t, how.cold, error);
  if (is_flaky || w->failure.slice < 0 || nf_is_arithmetic(nf_case_input(&w->c)->spec.op))
    return nf_minimize(&budget, w, NF_KEEP_NUMBERS, true) &&
           file_finding(t, w, how.cold, seconds, done, error);
  nf_witness *original = nf_witness_copy(w), *form = NULL;
  bool ok = nf_minimize(&budget, w, NF_KEEP_VALUE_CLASSES, false);
  *done = ok && nf_findings_with_form(t->findings, t->target, w);
  ok = ok && (*done || nf_distil(&budget, &t->findings->known, t->target, w, &form));
  const nf_traits least = nf_traits_of(form ? &form->c : &w->c);
  ok = ok && (*done || file_finding(t, w, false, seconds, done, error));
  if (ok && t->findings->last && form && form->is_minimal)
    nf_finding_add_form(t->findings->last, form);
  ok = ok && (!*done || check_original(t, original, least, seconds, error));
  nf_witness_free(original);
  nf_witness_free(form);
  return ok;
}

// Reports a failure that could not be reproduced or fully minimized, so that none is lost.
static bool keep(const nf_triage *t, nf_witness *w, nf_rate rate, double seconds, nf_error *error) {
  if (nf_is_implicit(&t->target->setup, &nf_case_input(&w->c)->spec) && !is_redundant(t, w) &&
      !(nf_triage_start(t, error) && nf_trial_make_explicit(t->trial, &w->c, error)))
    return false;
  return is_redundant(t, w) || has_similar_flaky_finding(t, w) ||
         (nf_known_match(&t->findings->known, t->target, w) &&
          nf_findings_merge(t->findings, t->target, w)) ||
         nf_findings_add(t->findings, t->target, w, rate, seconds, NULL, error) != NULL;
}

bool nf_triage_keep(const nf_triage *t, nf_witness *seen, double seconds, nf_error *error) {
  seen->is_minimal = false;
  const bool ok = keep(t, seen, (nf_rate){0}, seconds, error);
  nf_case_free(&seen->c);
  return ok;
}

bool nf_triage_start(const nf_triage *t, nf_error *error) {
  if (t->trial->setup || nf_trial_start(t->trial, &t->target->setup, error))
    return true;
  nf_trial_stop(t->trial);
  return false;
}

// A search checks only some calls for races, so this checks a wrong result for one. If a race
// explains it, the race is the finding, the result is not minimized, and *done is set. A result
// that is wrong in every order of threads may have another cause, so it must stay so as it shrinks.
static bool file_race_first(const nf_triage *t, nf_witness *seen, double seconds, bool *done,
                            nf_error *error) {
  enum { MOST_ELEMENTS = 1 << 22 };
  if (!nf_is_traceable(t->target) || seen->failure.slice < 0 ||
      nf_view_count(&nf_case_input(&seen->c)->spec.view) > MOST_ELEMENTS)
    return true;
  nf_witness *race = nf_witness_copy(seen);
  race->failure = (nf_failure){{NF_RACE}, .slice = -1};
  race->c.repeat = 1;
  bool fails = false;
  int calls = 0;
  bool ok = rerun(t->trial, race, false, &fails, &calls, error) &&
            (!fails || nf_findings_with_form(t->findings, t->target, race) ||
             nf_triage_run(t, race, true, seconds, error));
  nf_finding *found = fails ? t->findings->last : NULL;
  seen->never_passes = ok && found && nf_fails_in_every_order(&seen->c, t->trial, NF_FEW_SCHEDULES);
  *done = ok && found && !seen->never_passes;
  if (*done) {
    found->kinds |= nf_bit(seen->failure.verdict.kind);
    found->is_unsaved = true;
  }
  nf_witness_free(race);
  return ok;
}

bool nf_triage_run(const nf_triage *t, nf_witness *seen, bool doubtful, double seconds,
                   nf_error *error) {
  bool done = false,
       ok = nf_triage_start(t, error) && file_race_first(t, seen, seconds, &done, error);
  nf_witness *w = nf_witness_copy(seen);
  int calls = 0;
  t->trial->skips_races = seen->failure.verdict.kind != NF_RACE;
  t->findings->last = done ? t->findings->last : NULL;
  for (int i = 0;
       ok && !done && i < (doubtful ? 1 : NF_COUNT(attempts)) && !(i && nf_triage_is_late(t));
       i++) {
    if (attempts[i].with_history && !seen->c.before)
      continue;
    nf_witness_free(w);
    w = nf_witness_copy(seen);
    attempt how = attempts[i];
    // The caller keeps a doubtful crash that never recurs. A doubtful hang may be a slow call.
    how.retries = doubtful && seen->failure.verdict.kind == NF_HANG;
    ok = try_attempt(t, w, how, seconds, &done, &calls, error);
    t->trial->timeout = 0;
  }
  if (!done && !doubtful && (ok || error->status == NF_EXIT_CANNOT_TEST)) {
    nf_error *unreported = nf_alloc(sizeof *unreported);
    const bool kept =
        keep(t, ok ? seen : w, (nf_rate){0, ok ? calls : 0}, seconds, ok ? error : unreported);
    ok = ok && kept;
    free(unreported);
  }
  t->trial->skips_races = false;
  nf_witness_free(w);
  nf_case_free(&seen->c);
  return ok;
}
