// nanfuzz fuzz: shares the time among the targets, in turns.
#include "harness/base/process.h"
#include "harness/cli/invocation.h"
#include "harness/search/shared_state.h"

#include <inttypes.h>
#include <math.h>

// Starting a target costs seconds, so a turn is not much shorter than this unless it must be.
static const double shortest_turn = 10, longest_turn = 300;
static const double reward = 3; // what a target's time counts for less, after a turn with news

typedef struct {
  nf_invocation *run;
  int which;
  nf_campaign *campaign;
  double debt; // its time so far, as it counts
  double start;
  int64_t judged; // at `start`
} player;

static bool show(void *context, nf_error *error) {
  const player *p = context;
  nf_invocation *run = p->run;
  const nf_target_desc *target = run->catalog.items[p->which];
  const nf_tally *tally = &run->results[p->which].tally;
  run->results[p->which] = nf_campaign_so_far(p->campaign);
  nf_status_set(&run->status, "%d found (%d new)  %" PRId64 " slices  %.0f/s  %s on %s",
                run->findings.count, nf_findings_new(&run->findings, NULL), tally->judged,
                (double)(tally->judged - p->judged) / (nf_now() - p->start), target->name,
                target->device);
  return nf_journal_keep(run, error);
}

static void say(const char *line, void *context) {
  nf_invocation_say(((player *)context)->run, "%s\n", line);
}

static void enter(player *p) {
  nf_invocation *run = p->run;
  const nf_options *o = &run->options;
  const nf_target_desc *target = run->catalog.items[p->which];
  const nf_plan plan = {
      .cases = o->cases,
      .seed = (uint64_t)o->seed,
      .jobs = (int)nf_max(o->cases && !o->jobs ? 1 : nf_invocation_jobs(run, target),
                          __builtin_popcount(o->engines)),
      .engines = o->engines ? o->engines : 1U << NF_LIBFUZZER,
      .feedback = o->has_feedback ? o->feedback : NF_FEEDBACK_EDGES | NF_FEEDBACK_LAUNCHES,
      .resumes = !(o->has_seed && o->cases), // that run must repeat
      .work = run->catalog.work,
      .stop_on_first = o->stop_on_first,
      .progress = show,
      .say = say,
      .context = p};
  nf_invocation_say(run, "fuzzing %s on %s, contract %s, seed %" PRId64 "\n", target->name,
                    target->device, target->setup.contract.name, o->seed);
  p->campaign = nf_campaign_open(target, &plan, &run->findings);
}

// What is left of --time, and of what a run may take beyond that to examine its last failures.
typedef struct {
  double left, grace;
} allowance;

// A turn that is not the last may examine its failures on the time of later ones.
static bool play(player *p, double seconds, allowance *a) {
  nf_invocation *run = p->run;
  nf_campaign_result *result = &run->results[p->which];
  const int news = run->findings.count + result->discoveries;
  const bool is_first = !p->campaign;
  nf_error error;
  if (is_first)
    enter(p);
  p->start = nf_now();
  p->judged = result->tally.judged;
  const double later = fmax(a->left - seconds, 0),
               own = fmax(a->grace + fmin(a->left - seconds, 0), 0.05);
  double used = 0;
  const bool ok =
      nf_campaign_turn(p->campaign, seconds,
                       later > 0 ? fmin(own + later / 4, fmax(own, seconds)) : own, &used, &error);
  a->left -= used;
  *result = nf_campaign_so_far(p->campaign);
  // In a first turn, all is new.
  p->debt += (nf_now() - p->start) /
             (!is_first && run->findings.count + result->discoveries > news ? reward : 1);
  return ok || (nf_interrupted() && result->tally.judged) ||
         nf_invocation_give_up(run, p->which, &error);
}

static bool is_over(const nf_invocation *run) {
  return nf_interrupted() || (run->options.stop_on_first && nf_findings_new(&run->findings, NULL));
}

// Its number, or -1 if none is left.
static int most_due(const nf_invocation *run, const player *players) {
  int due = -1;
  for (int i = 0; i < run->catalog.count; i++)
    if (!run->catalog.items[i]->unavailable && (due < 0 || players[i].debt < players[due].debt))
      due = i;
  return due;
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
  allowance a = {total, fmax(1.5, 0.07 * total)};
  player *players = nf_alloc((size_t)count * sizeof *players);
  int due;
  bool ok = true;
  for (int i = 0; ok && i < count && !is_over(run); i++) {
    players[i] = (player){run, i};
    if (!run->catalog.items[i]->unavailable)
      ok = play(&players[i], has_rounds ? turn : fmax(a.left / usable--, share / 4), &a);
  }
  while (ok && has_rounds && !is_over(run) && a.left > 1 && (due = most_due(run, players)) >= 0)
    ok = play(&players[due], fmin(turn, a.left), &a);
  for (int i = 0; i < count; i++)
    nf_campaign_close(players[i].campaign);
  free(players);
  return ok;
}
