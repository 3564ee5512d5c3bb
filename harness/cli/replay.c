// nanfuzz replay and nanfuzz minimize: the commands that start from case files.
#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/case/case_file.h"
#include "harness/cli/invocation.h"
#include "harness/findings/triage.h"

// The cases are read first, so that a bad file is refused before anything runs.
typedef struct {
  nf_words paths;
  nf_case **cases;
} library;

// A folder may also hold known findings and what a run wrote about its cases.
static bool is_other_file(const json_t *object) {
  return json_object_get(object, "findings") || json_object_get(object, "severity") ||
         (!json_object_get(object, "shape") &&
          (json_object_get(object, "nan") || json_object_get(object, "base")));
}

static bool add_file(library *l, const char *path, bool was_named, nf_error *error) {
  json_t *object = nf_json_load(path, error);
  bool ok = object != NULL;
  if (ok && (was_named || !is_other_file(object))) {
    nf_case *c = nf_alloc(sizeof *c);
    ok = nf_case_from_json(object, c, error) || nf_failed_in(error, "%s", path);
    int n = l->paths.count;
    if ((n & (n - 1)) == 0)
      l->cases = nf_realloc(l->cases, (size_t)nf_max(2LL * n, 1) * sizeof(nf_case *));
    l->cases[n] = c;
    nf_words_add(&l->paths, "%s", path);
  }
  json_decref(object);
  return ok;
}

static bool add_path(library *l, const char *path, int depth, nf_error *error) {
  if (!nf_is_folder(path)) {
    const char *dot = strrchr(path, '.');
    return (depth > 0 && !(dot && strcasecmp(dot, ".json") == 0)) ||
           add_file(l, path, depth == 0, error);
  }
  if (depth > 32)
    return nf_bad_input(
        error, "%s: folders nest too deeply; does a link lead back to its own folder?", path);
  nf_words names = {0};
  bool ok = nf_list_folder(path, &names, error);
  for (int i = 0; ok && i < names.count; i++) {
    char *inner = nf_sprintf("%s%s%s", path, nf_ends_with(path, "/") ? "" : "/", names.items[i]);
    ok = add_path(l, inner, depth + 1, error);
    free(inner);
  }
  nf_words_free(&names);
  return ok;
}

static void free_library(library *l) {
  for (int i = 0; i < l->paths.count; i++) {
    nf_case_free(l->cases[i]);
    free(l->cases[i]);
  }
  free(l->cases);
  nf_words_free(&l->paths);
}

// A function's op and dtype need not be repeated where all the cases agree on them.
static bool prepare(nf_invocation *run, library *l) {
  nf_options *o = &run->options;
  for (int i = 1; i < o->operands.count; i++)
    if (!add_path(l, o->operands.items[i], 0, &run->error))
      return false;
  if (l->paths.count == 0)
    return nf_cannot_test(&run->error, "there is no case file in %s", o->operands.items[1]);
  unsigned ops = 0, dtypes = 0;
  for (int i = 0; i < l->paths.count; i++) {
    ops |= 1U << nf_case_input(l->cases[i])->spec.op;
    dtypes |= 1U << nf_case_input(l->cases[i])->spec.dtype;
  }
  if (nf_names_function(o->operands.items[0])) {
    if (!o->choices.ops && __builtin_popcount(ops) > 1)
      return nf_bad_input(&run->error,
                          "the cases have several ops; say with --op which one the function does");
    if (!o->choices.ops)
      o->choices.ops = ops;
    if (!o->choices.dtypes && __builtin_popcount(dtypes) == 1)
      o->choices.dtypes = dtypes;
  }
  return nf_invocation_prepare(run, 1);
}

// A target that does not take a case's layout still gets its slices, as contiguous rows.
static nf_case fitted(const nf_case *c, const nf_limits *limits) {
  nf_case copy = nf_case_copy(c);
  for (int i = 0; i <= copy.before; i++) {
    nf_view *view = &copy.calls[i].spec.view;
    if (nf_view_needs(view) & ~limits->takes)
      *view = nf_view_of_rows(nf_view_slices(view), nf_view_length(view));
  }
  return copy;
}

typedef struct {
  nf_invocation *run;
  const nf_testee *target;
  nf_trial trial;
  nf_outcome outcome;
  double start;
} bench;

static bool report_as_it_is(bench *b, nf_witness *w, const char *path, nf_error *error) {
  nf_findings *findings = &b->run->findings;
  nf_finding *finding = nf_findings_merge(findings, b->target, w);
  if (!finding) {
    nf_invocation_say(b->run, "%s fails:\n", path);
    finding = nf_findings_add(findings, b->target, w, (nf_rate){1, b->outcome.calls},
                              nf_now() - b->start, error);
  } else if (!finding->known &&
             strcmp(finding->inputs.items[finding->inputs.count - 1], path) != 0) {
    nf_invocation_say(b->run, "%s fails like %s\n", path, finding->id);
  }
  if (finding && !(finding->inputs.count &&
                   strcmp(finding->inputs.items[finding->inputs.count - 1], path) == 0))
    nf_words_add(&finding->inputs, "%s", path);
  nf_case_free(&w->c);
  return finding != NULL;
}

static bool run_case(bench *b, const nf_case *original, const char *path, nf_tally *tally,
                     nf_error *error) {
  const nf_options *o = &b->run->options;
  nf_case c = fitted(original, &b->target->subject.limits);
  b->trial.fresh = c.before > 0; // it says all that came before it
  bool ok = nf_trial_run_case(&b->trial, &c, &b->outcome, error);
  if (ok)
    nf_tally_count(tally, &nf_case_input(&c)->spec, &b->outcome);
  for (int i = 0; ok && i < b->outcome.failure_count; i++) {
    const nf_failure *failure = &b->outcome.failures[i];
    if (nf_outcome_find(&b->outcome, failure->verdict) != failure)
      continue;
    nf_witness w = {nf_case_copy(&c), *failure};
    memcpy(w.message, b->outcome.message, sizeof w.message);
    const nf_triage triage = {&b->run->findings, b->target, &b->trial, o->time > 0 ? o->time : 300};
    ok = o->command == NF_MINIMIZE ? nf_triage_run(&triage, &w, false, nf_now() - b->start, error)
                                   : report_as_it_is(b, &w, path, error);
  }
  nf_case_free(&c);
  return ok;
}

static bool run_target(nf_invocation *run, int which, const library *l) {
  bench b = {run, &run->catalog.items[which]};
  nf_error error;
  bool ok = nf_trial_start(&b.trial, &b.target->subject, &error);
  b.start = nf_now();
  for (int i = 0; ok && i < l->paths.count; i++) {
    nf_status_set(&run->status, "case %d of %d  %s on %s", i + 1, l->paths.count, b.target->name,
                  b.target->device);
    ok = run_case(&b, l->cases[i], l->paths.items[i], &run->results[which].tally, &error);
  }
  nf_trial_stop(&b.trial);
  return ok || nf_invocation_give_up(run, which, &error);
}

bool nf_command_replay(nf_invocation *run) {
  library l = {0};
  bool ok = prepare(run, &l);
  for (int i = 0; ok && i < run->catalog.count; i++)
    ok = run->catalog.items[i].unavailable || run_target(run, i, &l);
  free_library(&l);
  return ok;
}

bool nf_command_minimize(nf_invocation *run) {
  bool ok = nf_command_replay(run), judged = false;
  for (int i = 0; ok && i < run->catalog.count; i++)
    judged |= run->results[i].tally.judged > 0;
  if (judged && !run->findings.count)
    nf_invocation_say(run, "the case passes, so there is nothing to minimize\n");
  return ok;
}
