#include "harness/finding/recheck.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"
#include "harness/case/notation.h"
#include "harness/finding/chart.h"

#include <string.h>

typedef enum { BROKEN, NO_ANSWER, PASSES, FAILS } ending;

// Compares the lines' text without spaces and comments. A line that cannot be read matches.
static bool is_on_line(const nf_triage *t, const nf_witness *w, const char *line) {
  const char *now = nf_text_at(nf_locate(&t->findings->locator, t->target, w), "text");
  if (!*now)
    return true;
  for (;; now++, line++) {
    now += strspn(now, " \t");
    line += strspn(line, " \t");
    const bool ends[] = {!*now || nf_starts_with(now, "//"), !*line || nf_starts_with(line, "//")};
    if (ends[0] || ends[1] || *now != *line)
      return ends[0] && ends[1];
  }
}

// With a `line`, only a failure on a line of that text counts.
static ending rerun(const nf_triage *t, nf_witness *w, nf_kind kind, const char *line,
                    nf_error *error) {
  nf_outcome outcome;
  if ((nf_is_notice(kind) && !nf_is_traceable(t->target)) ||
      (kind == NF_RACE && t->target->setup.races == NF_NO_RACES))
    return NO_ANSWER;
  if (!nf_triage_start(t, error))
    return BROKEN;
  t->trial->fresh = w->c.before > 0 || w->c.is_fresh;
  t->trial->skips_races = kind != NF_RACE;
  const bool ok = nf_trial_run_case(t->trial, &w->c, &outcome, error);
  t->trial->skips_races = false;
  if (!ok)
    return BROKEN;
  bool has_kind = false;
  for (const nf_failure *f = outcome.failures; f < outcome.failures + outcome.failure_count; f++) {
    w->failure = *f;
    nf_outcome_message(&outcome, f, w->message);
    has_kind |= f->verdict.kind == kind;
    if (f->verdict.kind == kind && (!line || is_on_line(t, w, line)))
      return FAILS;
  }
  if (has_kind || !outcome.failure_count)
    return has_kind || outcome.judged ? PASSES : NO_ANSWER;
  nf_witness other = {nf_case_copy(&w->c), outcome.failures[0]}; // it fails in another way
  nf_outcome_message(&outcome, &other.failure, other.message);
  return nf_triage_run(t, &other, false, 0, error) ? NO_ANSWER : BROKEN;
}

static void note_stale(const nf_triage *t, nf_kind kind, const char *key, const char *text) {
  json_array_append_new(t->findings->stale,
                        json_pack("{sossso}", "target", nf_json_string(t->target->name), "kind",
                                  nf_kinds[kind].name, key, nf_json_string(text)));
}

static bool check_chart(const nf_triage *t, const nf_known_entry *entry, nf_error *error) {
  const nf_shrink_budget budget = nf_triage_budget(t, false, error);
  nf_witness *w = NULL;
  bool ok = nf_chart_check(&budget, t->target, entry, &w);
  if (w && !nf_findings_merge(t->findings, t->target, w)) {
    nf_finding *f = nf_findings_add(t->findings, t->target, w, (nf_rate){1, 1}, 0, NULL, error);
    if (f && f->forms.count && !f->forms.entries->chart)
      f->forms.entries->chart = nf_chart_draw(&budget, t->target, f->forms.entries->sample);
    ok = f && (f->is_unsaved = true);
  }
  nf_witness_free(w);
  return ok;
}

// An entry that was accepted on a GPU, where races are not seen, also covers the race behind it.
static void note_race(const nf_triage *t, nf_witness *w, nf_known_entry *entry) {
  nf_outcome *outcome = nf_alloc(sizeof *outcome);
  nf_error *ignored = nf_alloc(sizeof *ignored);
  const nf_failure *race = nf_trial_run_case(t->trial, &w->c, outcome, ignored)
                               ? nf_outcome_find(outcome, (nf_verdict){NF_RACE})
                               : NULL;
  w->is_racy = race != NULL;
  nf_witness_try_schedules(w, t->trial);
  if (race && !w->never_passes) {
    entry->race = race->cause;
    entry->is_race = true;
  }
  free(outcome);
  free(ignored);
}

static bool recheck_entry(const nf_triage *t, nf_known_entry *entry, nf_error *error) {
  nf_witness w = {*entry->sample};
  if (entry->kind == NF_HANG && !nf_may_compile(&t->target->setup) && !nf_triage_start(t, error))
    return false;
  t->trial->timeout =
      entry->kind == NF_HANG && !nf_may_compile(&t->target->setup) ? NF_SHORT_TIMEOUT : 0;
  ending end = rerun(t, &w, entry->kind, entry->line, error);
  t->trial->timeout = 0;
  if (end == FAILS && nf_is_traceable(t->target) && w.failure.slice >= 0)
    note_race(t, &w, entry);
  if (end == PASSES)
    note_stale(t, entry->kind, "reason", entry->reason);
  if (nf_kind_has_cause(entry->kind))
    entry->cause = end == FAILS ? w.failure.cause : end == PASSES ? NF_CAUSE_GONE : 0;
  return end != BROKEN;
}

static bool is_within_limits(const nf_triage *t, const nf_case *c) {
  nf_spec spec = nf_case_input(c)->spec;
  nf_limits_adopt(&t->target->setup.limits, &spec);
  return !nf_limits_refusal(&t->target->setup.limits, &spec);
}

// Crashes go first: only rerunning a known crash gives the cause that tells it from a new one.
bool nf_recheck_known(const nf_triage *t, nf_error *error) {
  enum { CRASHES, OTHERS, CHARTS, ROUNDS };
  const nf_known *known = &t->findings->known;
  bool ok = true;
  for (int round = 0; round < ROUNDS; round++) {
    for (nf_known_entry *e = known->entries;
         ok && e && e < known->entries + known->count && !nf_triage_is_late(t); e++) {
      if (!nf_known_applies(e, t->target))
        continue;
      if (round == CHARTS)
        ok = !e->chart || (nf_triage_start(t, error) && check_chart(t, e, error));
      else if ((round == CRASHES) == nf_kind_has_cause(e->kind) && is_within_limits(t, e->sample))
        ok = recheck_entry(t, e, error);
    }
  }
  return ok;
}

static bool has_same_contract(const char *folder, const nf_target_desc *target) {
  nf_error ignored;
  char *path = nf_sprintf("%s/contract.json", folder),
       *saved = nf_read_file(path, 1 << 20, NULL, &ignored), *now = nf_json_print(target->contract);
  const bool same = saved && strcmp(saved, now) == 0;
  free(path);
  free(saved);
  free(now);
  return same;
}

static bool recheck_one(const nf_triage *t, const char *folder, json_t *record, nf_error *error) {
  nf_witness w = {0};
  nf_error ignored; // what cannot be read is left as it is, for `nanfuzz report` to name
  int kind = 0;
  char *path = nf_sprintf("%s/case.json", folder);
  const bool is_read = nf_kind_words.parse(nf_text_at(record, "kind"), &kind, &ignored) &&
                       nf_case_load(path, &w.c, &ignored);
  free(path);
  if (!is_read)
    return true;
  const ending end = rerun(t, &w, (nf_kind)kind, NULL, error);
  bool ok = end != BROKEN;
  if (end == FAILS && json_is_false(json_object_get(record, "minimized")) &&
      !json_array_size(json_object_get(record, "inputs"))) {
    ok = nf_triage_run(t, &w, false, nf_number_at(record, "seconds"), error);
  } else if (end == FAILS) {
    ok = nf_findings_merge(t->findings, t->target, &w) ||
         nf_findings_add(t->findings, t->target, &w, (nf_rate){1, 1},
                         nf_number_at(record, "seconds"), NULL, error);
  } else if (end == PASSES && !json_object_get(record, "stale") &&
             nf_integer_at(json_object_get(record, "rate"), "failures")) {
    note_stale(t, (nf_kind)kind, "id", nf_text_at(record, "id"));
    json_object_set_new(record, "stale", json_true());
    ok = nf_json_write(folder, "finding.json", json_incref(record), error);
  }
  nf_case_free(&w.c);
  return ok;
}

bool nf_recheck_saved(const nf_triage *t, nf_error *error) {
  nf_words names = {0};
  nf_error ignored;
  char *all = nf_sprintf("%s/findings", t->findings->out);
  bool ok = true;
  nf_list_folder(all, &names, &ignored);
  for (int i = 0; ok && i < names.count && !nf_triage_is_late(t); i++) {
    char *folder = nf_sprintf("%s/%s", all, names.items[i]),
         *path = nf_sprintf("%s/finding.json", folder);
    json_t *record = nf_record_load(path, &ignored);
    if (record && strcmp(nf_text_at(record, "target"), t->target->name) == 0 &&
        strcmp(nf_text_at(record, "device"), t->target->device) == 0 &&
        has_same_contract(folder, t->target))
      ok = recheck_one(t, folder, record, error);
    json_decref(record);
    free(folder);
    free(path);
  }
  nf_words_free(&names);
  free(all);
  return ok;
}
