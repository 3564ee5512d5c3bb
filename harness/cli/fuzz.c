// nanfuzz fuzz: shares the time among the targets, in turns.
#include "harness/base/process.h"
#include "harness/cli/invocation.h"
#include "harness/search/shared_state.h"

#include <inttypes.h>
#include <math.h>

// Starting a target costs seconds, so a turn is not much shorter than this unless it must be.
static const double shortest_turn = 10, longest_turn = 300;
static const double discount = 3; // a turn that finds something is charged a third

typedef struct {
  nf_invocation *run;
  int which;
  nf_campaign *campaign;
  double charged; // its time so far, with the discount
  double start;
  int64_t judged; // at `start`
} target_state;

static bool show(void *context, nf_error *error) {
  const target_state *s = context;
  nf_invocation *run = s->run;
  const nf_target_desc *target = run->catalog.items[s->which];
  const nf_tally *tally = &run->results[s->which].tally;
  run->results[s->which] = nf_campaign_so_far(s->campaign);
  nf_status_set(&run->status, "%d found (%d new)  %" PRId64 " slices  %.0f/s  %s on %s",
                run->findings.count, nf_findings_new(&run->findings, NULL), tally->judged,
                (double)(tally->judged - s->judged) / (nf_now() - s->start), target->name,
                target->device);
  return nf_journal_update(run, error);
}

static void say(const char *line, void *context) {
  nf_invocation_say(((target_state *)context)->run, "%s\n", line);
}

static void open_campaign(target_state *s) {
  nf_invocation *run = s->run;
  const nf_options *o = &run->options;
  const nf_target_desc *target = run->catalog.items[s->which];
  const nf_plan plan = {
      .cases = o->cases,
      .seed = (uint64_t)o->seed,
      .jobs = (int)nf_max(o->cases && !o->jobs ? 1 : nf_invocation_jobs(run, target),
                          __builtin_popcount(o->engines)),
      .engines = o->engines ? o->engines : 1U << NF_LIBFUZZER,
      .feedback = o->has_feedback ? o->feedback : NF_FEEDBACK_EDGES | NF_FEEDBACK_LAUNCHES,
      .resumes = !(o->has_seed && o->cases), // such a run must be repeatable
      .work = run->catalog.work,
      .stop_on_first = o->stop_on_first,
      .progress = show,
      .say = say,
      .context = s};
  nf_invocation_say(run, "fuzzing %s on %s, contract %s, seed %" PRId64 "\n", target->name,
                    target->device, target->setup.contract.name, o->seed);
  s->campaign = nf_campaign_open(target, &plan, &run->findings);
}

// The seconds left of --time, and the extra seconds allowed for minimizing the last failures.
typedef struct {
  double left, grace;
} time_budget;

// A turn that is not the last may borrow time from later ones to minimize its failures.
static bool run_turn(target_state *s, double seconds, time_budget *budget) {
  nf_invocation *run = s->run;
  nf_campaign_result *result = &run->results[s->which];
  const int found_before = run->findings.count + result->discoveries;
  const bool is_first = !s->campaign;
  nf_error error;
  if (is_first)
    open_campaign(s);
  s->start = nf_now();
  s->judged = result->tally.judged;
  const double later = fmax(budget->left - seconds, 0),
               own = fmax(budget->grace + fmin(budget->left - seconds, 0), 0.05);
  double used = 0;
  const bool ok =
      nf_campaign_turn(s->campaign, seconds,
                       later > 0 ? fmin(own + later / 4, fmax(own, seconds)) : own, &used, &error);
  budget->left -= used;
  *result = nf_campaign_so_far(s->campaign);
  // Everything is new in a target's first turn, so that turn gets no discount.
  s->charged +=
      (nf_now() - s->start) /
      (!is_first && run->findings.count + result->discoveries > found_before ? discount : 1);
  return ok || (nf_interrupted() && result->tally.judged) ||
         nf_invocation_give_up(run, s->which, &error);
}

static bool is_over(const nf_invocation *run) {
  return nf_interrupted() || (run->options.stop_on_first && nf_findings_new(&run->findings, NULL));
}

// The target whose turn is next, or -1 if none can be tested.
static int least_charged(const nf_invocation *run, const target_state *states) {
  int next = -1;
  for (int i = 0; i < run->catalog.count; i++)
    if (!run->catalog.items[i]->unavailable &&
        (next < 0 || states[i].charged < states[next].charged))
      next = i;
  return next;
}

bool nf_command_fuzz(nf_invocation *run) {
  nf_options *o = &run->options;
  o->seed = o->has_seed ? o->seed : (uint32_t)nf_entropy();
  run->is_search = true;
  if (!nf_invocation_prepare(run, o->operands.count) ||
      !nf_catalog_work(&run->catalog, &run->error))
    return false;
  const int count = run->catalog.count;
  int usable = 0;
  for (int i = 0; i < count; i++)
    usable += !run->catalog.items[i]->unavailable;
  const double total = o->time > 0 ? o->time
                       : o->cases  ? 0
                                   : fmax(30, 2 * usable),
               share = total / fmax(usable, 1);
  const bool has_rounds = usable > 1 && !o->cases && share >= 2 * shortest_turn;
  const double turn = fmin(fmax(share / 8, shortest_turn), longest_turn);
  time_budget budget = {total, fmax(1.5, 0.07 * total)};
  target_state *states = nf_alloc((size_t)count * sizeof *states);
  int next;
  bool ok = true;
  for (int i = 0; ok && i < count && !is_over(run); i++) {
    states[i] = (target_state){run, i};
    if (!run->catalog.items[i]->unavailable)
      ok = run_turn(&states[i], has_rounds ? turn : fmax(budget.left / usable--, share / 4),
                    &budget);
  }
  while (ok && has_rounds && !is_over(run) && budget.left > 1 &&
         (next = least_charged(run, states)) >= 0)
    ok = run_turn(&states[next], fmin(turn, budget.left), &budget);
  for (int i = 0; i < count; i++)
    nf_campaign_close(states[i].campaign);
  free(states);
  return ok;
}
