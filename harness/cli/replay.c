// nanfuzz replay, minimize and explain: the commands that start from case files.
#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/cli/array_calls.h"
#include "harness/cli/case_list.h"
#include "harness/cli/invocation.h"
#include "harness/finding/recheck.h"

// A function's op and dtype need not be repeated where all the cases agree on them. A lone path is
// for the project's targets.
static bool prepare(nf_invocation *run, nf_case_list *l) {
  nf_options *o = &run->options;
  const int targets = o->command == NF_DIFF ? 2 : o->operands.count > 1;
  if (!targets && !nf_is_file(NF_PROJECT_FILE))
    return nf_bad_input(
        &run->error, "usage: nanfuzz replay TARGET PATH... [OPTION...]; or with a " NF_PROJECT_FILE
                     ", one PATH");
  for (int i = targets; i < o->operands.count; i++)
    if (!nf_case_list_add(l, o->operands.items[i], o, &run->error))
      return false;
  if (l->paths.count + l->archive_paths.count == 0)
    return nf_cannot_test(&run->error, "there is no case file in %s", o->operands.items[targets]);
  nf_mask ops = 0, dtypes = 0;
  for (int i = 0; i < l->paths.count; i++) {
    ops |= nf_bit(nf_case_input(l->cases[i])->spec.op);
    dtypes |= 1U << nf_case_input(l->cases[i])->spec.dtype;
  }
  for (int i = 0; i < l->archive_paths.count; i++)
    dtypes |= nf_dtype_of_arrays(l->archives[i], &o->asked.setup.limits);
  if (targets && (o->asked.call || nf_names_function(o->operands.items[0]) ||
                  nf_names_function(o->operands.items[targets - 1]))) {
    if (!o->asked.setup.limits.ops && nf_bit_count(ops) > 1)
      return nf_bad_input(
          &run->error,
          "the cases have several ops, or none; say with --op which one the function does");
    if (!o->asked.setup.limits.ops && ops == nf_bit(nf_kernel_op))
      o->asked.setup.limits.signature = *nf_signature_of(&nf_case_input(l->cases[0])->spec);
    if (!o->asked.setup.limits.ops)
      o->asked.setup.limits.ops = ops;
    if (!o->asked.setup.limits.dtypes && nf_bit_count(dtypes) == 1) {
      o->asked.setup.limits.dtypes = dtypes;
      if (dtypes != NF_DTYPE_F32)
        nf_invocation_say(run, "the input is %s, so that is taken as --dtype\n",
                          nf_formats[nf_first_bit(dtypes)].name);
    }
  }
  return nf_invocation_prepare(run, targets) &&
         nf_case_list_complete(l, &run->catalog, o, &run->error);
}

typedef struct {
  nf_invocation *run;
  const nf_target_desc *target;
  nf_trial trial;
  nf_outcome outcome;
  double start;
} replay_state;

static bool report_as_it_is(replay_state *s, nf_witness *w, const char *path, nf_error *error) {
  nf_findings *findings = &s->run->findings;
  nf_finding *finding = nf_findings_merge(findings, s->target, w);
  if (!finding) {
    nf_invocation_say(s->run, "%s fails:\n", path);
    finding = nf_findings_add(findings, s->target, w, (nf_rate){1, s->outcome.calls},
                              nf_now() - s->start, NULL, error);
  } else if (!finding->known && finding->inputs.count && finding->inputs.count < 20 &&
             strcmp(finding->inputs.items[finding->inputs.count - 1], path) != 0) {
    nf_invocation_say(s->run, "%s fails like %s\n", path, finding->id);
  }
  if (finding && !(finding->inputs.count &&
                   strcmp(finding->inputs.items[finding->inputs.count - 1], path) == 0)) {
    nf_words_add(&finding->inputs, "%s", path);
    finding->is_unsaved = true;
  }
  nf_case_free(&w->c);
  return finding != NULL;
}

static bool run_case(replay_state *s, const nf_case *original, const char *path, nf_tally *tally,
                     nf_error *error) {
  const nf_options *o = &s->run->options;
  nf_case c = nf_case_fitted(original, &s->target->setup.limits);
  s->trial.fresh = c.before > 0 || c.is_fresh; // the case lists all earlier calls
  bool ok = nf_trial_run_case(&s->trial, &c, &s->outcome, error);
  if (ok)
    nf_tally_count(tally, &nf_case_input(&c)->spec, &s->outcome);
  const nf_finding *worst = NULL;
  for (int i = 0; ok && i < s->outcome.failure_count; i++) {
    const nf_failure *failure = &s->outcome.failures[i];
    if (nf_outcome_find(&s->outcome, failure->verdict) != failure &&
        !nf_is_notice(failure->verdict.kind))
      continue;
    nf_witness w = {nf_case_copy(&c), *failure};
    w.is_racy = failure->slice >= 0 && nf_outcome_find(&s->outcome, (nf_verdict){NF_RACE}) &&
                o->command != NF_MINIMIZE;
    nf_witness_try_schedules(&w, &s->trial);
    nf_outcome_message(&s->outcome, failure, w.message);
    const nf_triage triage = {&s->run->findings, s->target, &s->trial, o->time > 0 ? o->time : 300};
    ok = o->command == NF_MINIMIZE ? nf_triage_run(&triage, &w, false, nf_now() - s->start, error)
                                   : report_as_it_is(s, &w, path, error);
    worst = nf_worse_finding(worst, s->run->findings.last);
  }
  if (ok && o->junit)
    nf_invocation_test(s->run, s->target, path, s->outcome.judged, s->outcome.skip_reason, worst);
  nf_case_free(&c);
  return ok;
}

static bool run_target(nf_invocation *run, int which, const nf_case_list *l,
                       bool is_whole_project) {
  replay_state s = {run, run->catalog.items[which]};
  nf_error error;
  const nf_triage triage = {&run->findings, s.target, &s.trial, 300};
  bool ok = nf_triage_start(&triage, &error) && nf_recheck_known(&triage, &error);
  s.start = nf_now();
  for (int i = 0; ok && i < l->paths.count; i++) {
    if (is_whole_project && nf_case_refusal(s.target, l->cases[i]))
      continue;
    nf_status_set(&run->status, "case %d of %d  %s on %s", i + 1, l->paths.count, s.target->name,
                  s.target->device);
    ok = run_case(&s, l->cases[i], l->paths.items[i], &run->results[which].tally, &error);
  }
  nf_trial_stop(&s.trial);
  return ok || nf_invocation_give_up(run, which, &error);
}

bool nf_command_replay(nf_invocation *run) {
  nf_case_list l = {0};
  bool ok = prepare(run, &l);
  const nf_limits *asked = &run->options.asked.setup.limits;
  const bool is_whole_project = run->options.command == NF_REPLAY &&
                                run->options.operands.count == 1 && !asked->ops && !asked->dtypes &&
                                !asked->length.step && !asked->rows.step && !asked->params.count &&
                                !asked->max_bytes;
  for (int i = 0; ok && i < run->catalog.count; i++)
    ok = run->catalog.items[i]->unavailable || run_target(run, i, &l, is_whole_project);
  ok = ok && (!is_whole_project || nf_case_list_check_taken(&l, &run->catalog, &run->error));
  nf_case_list_free(&l);
  return ok;
}

bool nf_command_diff(nf_invocation *run) {
  return run->options.operands.count > 2 ? nf_command_replay(run) : nf_command_fuzz(run);
}

// For the commands that have work to do only on a case that fails.
static bool replay_for(nf_invocation *run, const char *purpose) {
  bool ok = nf_command_replay(run), judged = false;
  for (int i = 0; ok && i < run->catalog.count; i++)
    judged |= run->results[i].tally.judged > 0;
  if (judged && !run->findings.count)
    nf_invocation_say(run, "the case passes, so there is nothing to %s\n", purpose);
  return ok;
}

static const char *why_no_line(const nf_target_desc *target) {
  return target->language != NF_CUDA && !target->setup.on_runner
             ? "lines are found in CUDA source, and in Triton and extensions on the CPU runner"
         : target->setup.on_runner
             ? "no step is plainly at fault, or the case is too large to trace; `nanfuzz minimize` "
               "shrinks it"
             : "it must fail on the CPU runner too, at a step that is plainly at fault";
}

bool nf_command_explain(nf_invocation *run) {
  const bool ok = replay_for(run, "explain");
  json_t *paths = json_object();
  for (int i = 0; ok && i < run->findings.count; i++) {
    const nf_finding *f = run->findings.items[i];
    json_object_set(paths, f->id, json_object_get(f->where, "path"));
    if (!f->where)
      nf_invocation_say(run, "%s has no line: %s\n", f->id, why_no_line(f->target));
  }
  json_object_set_new(run->extra, "paths", paths);
  return ok;
}

bool nf_command_minimize(nf_invocation *run) { return replay_for(run, "minimize"); }
