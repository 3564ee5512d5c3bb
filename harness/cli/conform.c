// nanfuzz conform: runs the fixed suite, and turns its failed calls into findings.
#include "harness/base/process.h"
#include "harness/cli/exhaustive.h"
#include "harness/finding/recheck.h"
#include "harness/finding/survey.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

// A failed call that has been triaged, and its finding. Later calls like it need no triage.
typedef struct {
  nf_op op;
  nf_dtype dtype;
  nf_failed_call failed_call;
  const nf_finding *finding;
} triaged_call;

typedef struct {
  nf_invocation *run;
  int which;
  nf_trial trial;
  triaged_call *triaged;
  int triaged_count;
  const nf_failed_call *unexplained; // the last crash among several calls
  const nf_test *unexplained_in;
  nf_exhaustive exhaustive;
} conform_state;

static bool is_chosen(const char *filter, const char *name) {
  return *name && (!filter || strstr(name, filter) || fnmatch(filter, name, 0) == 0);
}

static int choose_tests(const nf_options *o, const nf_limits *limits, nf_test_run *test_runs) {
  int count = 0;
  for (int i = 0; i < nf_suite_size(); i++) {
    const nf_test test = nf_suite_test(i, o->level);
    if ((limits->ops >> test.op) & 1 && (limits->dtypes >> test.dtype) & 1 &&
        is_chosen(o->filter, test.name))
      test_runs[count++].test = test;
  }
  return count;
}

static bool triage_call(conform_state *s, const nf_test *test, const nf_failed_call *failed_call,
                        const nf_finding **finding, nf_error *error) {
  nf_invocation *run = s->run;
  for (int i = 0; i < s->triaged_count; i++) {
    const triaged_call *p = &s->triaged[i];
    if (p->op == test->op && p->dtype == test->dtype &&
        nf_failed_call_explains(&p->failed_call, failed_call)) {
      *finding = p->finding;
      return true;
    }
  }
  nf_witness w = {
      nf_failed_call_case(test, failed_call, &run->catalog.items[s->which]->setup.limits),
      failed_call->failure};
  nf_copy_text(w.message, sizeof w.message, failed_call->message);
  const nf_triage triage = {&run->findings, run->catalog.items[s->which], &s->trial, 300};
  const bool ok = nf_triage_run(&triage, &w, failed_call->was_concurrent, 0, error);
  *finding = run->findings.last;
  if (!*finding && failed_call->was_concurrent) {
    s->unexplained = failed_call;
    s->unexplained_in = test;
  }
  if (*finding) {
    s->triaged = nf_realloc(s->triaged, (size_t)(s->triaged_count + 1) * sizeof *s->triaged);
    s->triaged[s->triaged_count++] = (triaged_call){test->op, test->dtype, *failed_call, *finding};
  }
  return ok;
}

static bool record_test(conform_state *s, const nf_test_run *test_run, nf_error *error) {
  nf_invocation *run = s->run;
  const nf_finding *worst = NULL, *finding;
  bool ok = true;
  for (int i = 0; ok && i < test_run->failed_call_count; i++) {
    ok = triage_call(s, &test_run->test, &test_run->failed_calls[i], &finding, error);
    worst = nf_worse_finding(worst, finding);
  }
  const nf_sweep *sweep = &test_run->sweep;
  const char *reason = test_run->tally.skips[0].slices ? test_run->tally.skips[0].reason
                       : sweep->count                  ? "it is another share's"
                                                       : sweep->why_none;
  if (worst || (ok && test_run->is_done))
    nf_invocation_test(run, run->catalog.items[s->which], test_run->test.name,
                       test_run->tally.judged +
                           nf_sweep_slices(sweep, &test_run->test, 1 << NF_PASSED_BEFORE),
                       reason, worst);
  return ok;
}

static bool show_progress(nf_suite_progress progress, void *context, nf_error *error) {
  conform_state *s = context;
  const nf_target_desc *target = s->run->catalog.items[s->which];
  s->run->results[s->which].tally.judged = progress.judged;
  if (s->exhaustive.run)
    return nf_exhaustive_show(&s->exhaustive, progress, error) && nf_journal_update(s->run, error);
  nf_status_set(&s->run->status, "test %d of %d  %" PRId64 " slices  %s on %s", progress.done,
                progress.count, progress.judged, target->name, target->device);
  return nf_journal_update(s->run, error);
}

static void print_counts(nf_invocation *run, size_t first) {
  static const char *const words[] = {"pass", "fail", "known", "hazard", "skipped"};
  int counts[NF_COUNT(words)] = {0};
  for (size_t i = first; i < json_array_size(run->tests); i++) {
    const json_t *test = json_array_get(run->tests, i);
    for (int k = 0; k < NF_COUNT(words); k++)
      counts[k] += strcmp(nf_text_at(test, "status"), words[k]) == 0;
    if (strcmp(nf_text_at(test, "status"), "fail") == 0)
      nf_invocation_say(run, "FAIL %s: %s\n", nf_text_at(test, "name"),
                        nf_text_at(test, "finding"));
  }
  nf_invocation_say(run, "%d passed, %d failed, %d known, %d with hazards let pass, %d skipped\n",
                    counts[0], counts[1], counts[2], counts[3], counts[4]);
}

static bool conform_target(nf_invocation *run, int which, nf_error *error) {
  const nf_target_desc *target = run->catalog.items[which];
  const size_t first = json_array_size(run->tests);
  nf_test_run *test_runs = nf_alloc((size_t)nf_suite_size() * sizeof *test_runs);
  const int count = choose_tests(&run->options, &target->setup.limits, test_runs);
  conform_state s = {run, which};
  nf_invocation_say(run, "%d test%s of suite %d (%s) for %s on %s, contract %s\n", count,
                    count == 1 ? "" : "s", NF_SUITE_VERSION, nf_level_names[run->options.level],
                    target->name, target->device, target->setup.contract.name);
  const nf_triage triage = {&run->findings, target, &s.trial, 300};
  const bool is_exhaustive = run->options.level == NF_EXHAUSTIVE;
  const bool is_open =
      is_exhaustive && nf_exhaustive_open(&s.exhaustive, run, target, test_runs, count, error);
  bool ok = is_open == is_exhaustive && nf_recheck_known(&triage, error);
  nf_trial_stop(&s.trial);
  ok = ok &&
       (!count || nf_suite_run(&target->setup, test_runs, count, nf_invocation_jobs(run, target),
                               nf_known_has_any(&run->findings.known, target, false), show_progress,
                               &s, error));
  run->results[which].tally = (nf_tally){0};
  for (int i = 0; i < count; i++)
    nf_tally_add(&run->results[which].tally, &test_runs[i].tally);
  // Failures that were seen before an error or an interrupt are still reported.
  nf_error *later = nf_alloc(sizeof *later);
  ok &= !is_open || nf_exhaustive_finish(&s.exhaustive, ok ? error : later);
  for (int i = 0; i < count; i++) {
    const bool has_no_time =
        test_runs[i].failed_call_count && nf_must_stop() && nf_findings_new(&run->findings, target);
    if (!has_no_time)
      ok &= record_test(&s, &test_runs[i], ok ? error : later);
  }
  free(later);
  // If no call crashes alone, then it takes several together.
  if (ok && s.unexplained && !nf_findings_of_kind(&run->findings, target, NF_CRASH, false)) {
    nf_failed_call together = *s.unexplained;
    const nf_finding *finding;
    together.was_concurrent = false;
    ok = triage_call(&s, s.unexplained_in, &together, &finding, error);
  }
  while (ok && !run->options.filter && nf_survey_is_due(&triage))
    ok = nf_survey(&triage, error);
  if (is_open)
    nf_exhaustive_report(&s.exhaustive);
  nf_exhaustive_close(&s.exhaustive);
  print_counts(run, first);
  for (int i = 0; i < count; i++)
    free(test_runs[i].failed_calls);
  nf_trial_stop(&s.trial);
  free(s.triaged);
  free(test_runs);
  return ok;
}

bool nf_command_conform(nf_invocation *run) {
  const nf_options *o = &run->options;
  bool any = false;
  for (int i = 0; i < nf_suite_size(); i++)
    any |= is_chosen(o->filter, nf_suite_test(i, o->level).name);
  if (!any)
    return nf_cannot_test(&run->error, "no test matches --filter; their names are like %s",
                          o->level == NF_EXHAUSTIVE ? "every-nan/max/f32"
                                                    : nf_suite_test(0, o->level).name);
  if (o->level == NF_EXHAUSTIVE)
    json_object_set_new(run->extra, "sweeps", json_array());
  else if (o->share.count > 1)
    return nf_bad_input(&run->error, "--share is for --level exhaustive");
  json_object_set_new(
      run->extra, "suite",
      json_pack("{siss}", "version", NF_SUITE_VERSION, "level", nf_level_names[o->level]));
  json_object_set(run->extra, "tests", run->tests);
  bool ok = nf_invocation_prepare(run, o->operands.count);
  for (int i = 0; ok && i < run->catalog.count; i++) {
    nf_error error;
    ok = run->catalog.items[i]->unavailable || conform_target(run, i, &error) ||
         nf_invocation_give_up(run, i, &error);
  }
  return ok;
}
