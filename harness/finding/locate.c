#include "harness/finding/locate.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/case/case_file.h"
#include "harness/finding/fixes.h"
#include "harness/finding/runner_copy.h"
#include "harness/finding/source_line.h"
#include "harness/finding/trace_query.h"

#include <xxhash.h>

// A larger case's trace would not fit. A GPU's failure may take a few schedules on the CPU runner.
enum { MOST_ELEMENTS = 1 << 18, MOST_SLICES = 1 << 12, SCHEDULES = 8 };

struct nf_located {
  const nf_target_desc *target;
  nf_setup setup;
  bool can_run;
  struct nf_located *next;
};

static const nf_setup *setup_for(nf_locator *l, const nf_target_desc *target) {
  struct nf_located *entry = l->targets;
  while (entry && entry->target != target)
    entry = entry->next;
  if (!entry) {
    entry = nf_alloc(sizeof *entry);
    *entry = (struct nf_located){target, target->setup, nf_is_traceable(target), l->targets};
    l->targets = entry;
    if (target->setup.worker.device != NF_CPU)
      entry->can_run = nf_runner_copy_of(target, l->catalog, &entry->setup);
  }
  return entry->can_run ? &entry->setup : NULL;
}

static void start_worker(nf_locator *l, const nf_setup *setup) {
  if (l->trial.setup == setup)
    return;
  nf_error *ignored = nf_alloc(sizeof *ignored);
  nf_trial_stop(&l->trial);
  if (!nf_trial_start(&l->trial, setup, ignored))
    nf_trial_stop(&l->trial);
  free(ignored);
}

bool nf_locator_prepare(nf_locator *l, const nf_target_desc *target) {
  const struct nf_located *before = l->targets;
  const bool is_slow = target->arch || target->setup.worker.entry_kind == NF_ENTRY_PYTHON;
  const nf_setup *setup =
      is_slow && !target->sides[0] && !nf_interrupted() ? setup_for(l, target) : NULL;
  if (!setup || l->targets == before)
    return false;
  start_worker(l, setup);
  return true;
}

// Runs the case, and returns the failure that is most like `like`, or NULL.
static const nf_failure *run(nf_trial *trial, const nf_case *c, const nf_failure *like,
                             nf_outcome *outcome) {
  nf_error *ignored = nf_alloc(sizeof *ignored);
  trial->fresh = c->before || c->is_fresh;
  const bool ok = nf_trial_run_case(trial, c, outcome, ignored);
  free(ignored);
  return ok ? nf_outcome_like(outcome, like) : NULL;
}

static json_t *take_answer(nf_trial *trial) {
  char *text = trial->channel.memory->answer;
  json_t *answer = json_loadb(text, strnlen(text, NF_ANSWER_BYTES), 0, NULL);
  *text = '\0';
  return answer;
}

// The place of a notice of the last call; for NULL, that of its first race.
static json_t *place_of_notice(const json_t *answer, const nf_outcome *outcome,
                               const nf_failure *f) {
  f = f ? f : nf_outcome_find(outcome, (nf_verdict){NF_RACE});
  json_t *place =
      f ? json_array_get(json_object_get(answer, "notices"), (size_t)nf_outcome_notice(outcome, f))
        : NULL;
  return json_is_object(place) ? json_incref(place) : NULL;
}

// Traces the case. A result that depends on the order of threads is blamed on a race, if any.
static json_t *trace(nf_trial *trial, nf_case *c, const nf_witness *w, bool is_runner_copy) {
  nf_outcome *outcome = nf_alloc(sizeof *outcome);
  const bool is_notice = nf_is_notice(w->failure.verdict.kind);
  const nf_failure *failure = NULL;
  json_t *notice = NULL, *diagnosis = NULL;
  const int tries = (int)nf_min(nf_max(c->repeat, is_runner_copy ? SCHEDULES : 1), 8 * SCHEDULES);
  uint32_t *schedule = &c->calls[c->before].spec.schedule;
  c->repeat = 1;
  *schedule = is_runner_copy ? nf_on_device(*schedule, 1) : *schedule; // as large as an H100
  for (int i = 0; i < tries && !failure; i++) {
    *schedule = nf_later_schedule(*schedule, i > 0);
    trial->skips_races = trial->wants_trace = false;
    trial->wants_diagnosis = true;
    failure = run(trial, c, &w->failure, outcome);
    json_t *answer = take_answer(trial),
           *place = place_of_notice(answer, outcome, is_notice ? failure : NULL);
    json_decref(answer);
    json_decref(place ? notice : NULL);
    notice = place ? place : notice;
  }
  if (is_notice || (notice && ((w->is_racy && !w->never_passes) || (is_runner_copy && !failure)))) {
    diagnosis = json_incref(notice);
  } else if (failure) {
    const nf_failure first = *failure;
    nf_make_trace_query(trial, &first, &trial->channel.memory->question);
    trial->skips_races = trial->wants_trace = true;
    failure = run(trial, c, &first, outcome);
    json_t *answer = take_answer(trial);
    const bool is_same =
        failure && failure->output == first.output && failure->got.value == first.got.value &&
        (!(first.outputs & NF_INDEX_OUTPUT) || failure->got.index == first.got.index);
    diagnosis = json_incref(is_same ? json_object_get(answer, "result") : notice);
    json_decref(answer);
  }
  json_decref(notice);
  free(outcome);
  return diagnosis;
}

static void normalize_places(json_t *list) {
  for (size_t i = 0; i < json_array_size(list); i++)
    nf_normalize_place(json_array_get(list, i), false);
}

static void complete(json_t *where) {
  json_t *places[] = {where, json_object_get(where, "other")};
  for (int i = 0; i < 2 && json_is_object(places[i]); i++) {
    nf_normalize_place(places[i], true);
    normalize_places(json_object_get(places[i], "callers"));
  }
  normalize_places(json_object_get(where, "path"));
  const char *fix = nf_fix_for(nf_text_at(where, "idiom"));
  json_object_set_new(where, "fix", fix ? json_string(fix) : json_null());
  json_object_del(where, "idiom");
}

static bool can_be_traced(const nf_target_desc *target, const nf_witness *w) {
  const nf_kind kind = w->failure.verdict.kind;
  const nf_view *view = &nf_case_input(&w->c)->spec.view;
  return !target->sides[0] && kind != NF_HANG && kind != NF_LEAK && kind != NF_CALL_ERROR &&
         kind != NF_UNSTABLE &&
         (nf_is_notice(kind) ||
          (nf_view_count(view) <= MOST_ELEMENTS && nf_view_slices(view) <= MOST_SLICES));
}

json_t *nf_locate(nf_locator *l, const nf_target_desc *target, const nf_witness *w) {
  const nf_setup *setup =
      can_be_traced(target, w) && !nf_interrupted() ? setup_for(l, target) : NULL;
  if (!setup)
    return NULL;
  char *text = nf_case_print(&w->c);
  const uint64_t question = XXH3_64bits_withSeed(text, strlen(text),
                                                 (uintptr_t)setup + w->failure.verdict.kind +
                                                     ((uint64_t)w->failure.cause << 32));
  free(text);
  if (question == l->last_question)
    return l->last_answer;
  json_decref(l->last_answer);
  l->last_question = question;
  l->last_answer = NULL;
  start_worker(l, setup);
  nf_case c = nf_case_copy(&w->c);
  if (l->trial.setup &&
      (l->last_answer = trace(&l->trial, &c, w, target->setup.worker.device != NF_CPU)))
    complete(l->last_answer);
  nf_case_free(&c);
  return l->last_answer;
}

void nf_locator_free(nf_locator *l) {
  nf_trial_stop(&l->trial);
  json_decref(l->last_answer);
  for (struct nf_located *next; l->targets; l->targets = next) {
    next = l->targets->next;
    free(l->targets);
  }
}
