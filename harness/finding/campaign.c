#include "harness/finding/campaign.h"

#include "harness/finding/recheck.h"
#include "harness/finding/survey.h"
#include "harness/search/backlog.h"
#include "harness/search/engine_pool.h"
#include "harness/search/queue.h"

#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <sys/wait.h>

// Hits of a verdict and length that have been examined before get this share of the time.
static const double triage_share = 0.25;

static const double sync_seconds = 20;           // between syncs with the campaign folder
enum { MOST_FINDINGS = 100 };                    // of one target
static const double first_guess_of_triage = 0.1; // seconds for a hit

// To free memory, triage stops a worker that used over IDLE_BYTES, if IDLE_SECONDS or more remain.
enum { IDLE_BYTES = 8 << 20, IDLE_SECONDS = 30 };

struct nf_campaign {
  nf_plan plan;
  nf_engine_pool engine_pool;
  nf_backlog backlog;
  nf_trial trial;
  nf_triage triage;
  nf_hit unexplained; // the last crash among several calls
  bool has_begun, has_hit;
  double length, grace, start, in_triage; // of this turn
  double usual_triage;                    // seconds for a hit, as a moving average
  double before;                          // seconds of earlier turns
  char *queue_folder;
};

// The case keeps the calls that came before the failure, back to the first large one.
static nf_case case_of(const nf_hit *hit, const nf_limits *limits) {
  int first = hit->count - 1;
  while (first > 0) {
    nf_spec spec = nf_recipe_spec(&hit->recipes[first - 1], limits);
    if (nf_view_count(&spec.view) > (first == hit->count - 1 ? 1 << 22 : 1 << 17))
      break;
    first--;
  }
  nf_case c = {.before = hit->count - 1 - first, .repeat = hit->calls};
  for (int i = first; i < hit->count; i++)
    c.calls[i - first] = nf_recipe_input(&hit->recipes[i], limits);
  return c;
}

static double clock_at(const nf_campaign *c, double time) {
  return c->before + fmax(time - c->start, 0);
}

static int count_findings(const nf_campaign *c, nf_kind kind, bool only_new) {
  return nf_findings_of_kind(c->triage.findings, c->triage.target, kind, only_new);
}

// Whether the run passes as long as each failure turns out to be known.
static bool passes_if_known(const nf_campaign *c) {
  return nf_known_has_any(&c->triage.findings->known, c->triage.target, false) &&
         !nf_findings_new(c->triage.findings, NULL);
}

// Minimizing stops a little before the turn's end, so that its result can be confirmed. A call that
// is still running at the end is abandoned.
static void set_deadlines(nf_campaign *c) {
  nf_shared_state *shared = c->engine_pool.shared;
  const double end = c->start + c->length + c->grace;
  c->triage.deadline = c->length > 0 ? end - fmin(c->grace / 4, 5) : 0;
  nf_set_deadline(c->length > 0 ? end : 0);
  const bool is_strict = c->length > 0 && !c->plan.cases && passes_if_known(c);
  shared->most_waiting = (int)fmin(
      1 + 0.1 * fmax(c->triage.deadline - nf_now(), 0) / fmax(c->usual_triage, 1e-3), 1024);
  shared->examine_by = is_strict ? c->triage.deadline : 0;
  shared->wants_more = is_strict && c->in_triage < triage_share * (nf_now() - c->start);
}

static bool is_slow_to_start(const nf_setup *setup) {
  return setup->worker.entry_kind == NF_ENTRY_PYTHON ||
         (setup->is_diff && setup->other.entry_kind == NF_ENTRY_PYTHON);
}

static nf_witness witness_of(const nf_campaign *c, const nf_hit *hit) {
  nf_witness seen = {case_of(hit, &c->triage.target->setup.limits), hit->failure};
  memcpy(seen.message, hit->message, sizeof seen.message);
  return seen;
}

// Pauses all engines on a GPU, where two busy contexts crawl; on the CPU, one, to free a core. What
// a finding's line needs is built and loaded first, while the search goes on, off the clock.
static double begin_triage(nf_campaign *c) {
  const double before = nf_now();
  nf_set_deadline(0);
  if (nf_locator_prepare(&c->triage.findings->locator, c->triage.target))
    c->start += nf_now() - before;
  c->engine_pool.shared->paused =
      c->triage.target->setup.worker.device != NF_CPU ? NF_MAX_CHANNELS : c->plan.jobs > 1;
  set_deadlines(c);
  return nf_now();
}

static bool end_triage(nf_campaign *c, double start, bool ok, const nf_error *error) {
  const bool ends_soon = c->triage.deadline > 0 && nf_now() + IDLE_SECONDS > c->triage.deadline;
  if (c->trial.channel.used_bytes > IDLE_BYTES && !ends_soon &&
      !is_slow_to_start(&c->triage.target->setup)) {
    nf_trial_stop(&c->trial);
    malloc_trim(0);
  }
  c->engine_pool.shared->has_hang = count_findings(c, NF_HANG, false) > 0;
  c->engine_pool.shared->paused = 0;
  c->in_triage += nf_now() - start;
  set_deadlines(c);
  return ok || (nf_must_stop() && error->status == NF_EXIT_CANNOT_TEST);
}

static void note_first_hit(nf_campaign *c, const nf_hit *hit) {
  char line[128];
  snprintf(line, sizeof line, "first failure after %.3f s (%s); minimizing", clock_at(c, hit->time),
           nf_kinds[hit->failure.verdict.kind].name);
  if (!c->has_hit)
    c->plan.say(line, c->plan.context);
  c->has_hit = true;
}

static bool examine(nf_campaign *c, nf_hit hit, nf_error *error) {
  const nf_kind kind = hit.failure.verdict.kind;
  // The worker's other calls may be what crashed it, slowed it or made its memory grow.
  const bool is_doubtful = hit.was_concurrent || kind == NF_LEAK;
  if (is_doubtful && count_findings(c, kind, true) >= (kind == NF_CRASH ? 8 : 1))
    return true;
  if (is_doubtful && kind == NF_CRASH)
    c->unexplained = hit;
  const bool may_be_slow = is_doubtful && kind == NF_HANG;
  if (kind != NF_LEAK && !may_be_slow)
    note_first_hit(c, &hit);
  const double start = begin_triage(c);
  nf_witness seen = witness_of(c, &hit);
  const bool ok = nf_triage_run(&c->triage, &seen, is_doubtful, clock_at(c, hit.time), error);
  if (may_be_slow && c->triage.findings->last)
    note_first_hit(c, &hit);
  c->engine_pool.shared->uses_full_timeout |= kind == NF_HANG && !c->triage.findings->last;
  c->usual_triage += (nf_now() - start - c->usual_triage) / 8;
  return end_triage(c, start, ok, error);
}

static bool examine_one(nf_campaign *c, nf_error *error) {
  const bool ok = examine(c, nf_backlog_take(&c->backlog), error);
  c->engine_pool.shared->waiting--;
  return ok;
}

static bool wants_survey(const nf_campaign *c) {
  return !c->plan.stop_on_first && nf_survey_is_due(&c->triage) && !nf_triage_is_late(&c->triage) &&
         !nf_interrupted();
}

static bool survey(nf_campaign *c, nf_error *error) {
  const double start = begin_triage(c);
  return end_triage(c, start, nf_survey(&c->triage, error), error);
}

static bool has_enough(const nf_campaign *c) {
  return c->plan.stop_on_first && nf_findings_new(c->triage.findings, c->triage.target) > 0;
}

static bool may_examine(const nf_campaign *c) {
  return c->backlog.count && !has_enough(c) &&
         (count_findings(c, NF_PASS, false) < MOST_FINDINGS || nf_backlog_has_unseen(&c->backlog));
}

// Other runs with the same folder leave their recipes there, and take ours.
static bool sync_queue(nf_campaign *c, nf_error *error) {
  nf_shared_state *shared = c->engine_pool.shared;
  // An entry that an engine has only just taken up may not have run yet.
  const bool ok =
      nf_queue_save(&shared->queue, shared->job[0].queue_read - 1, c->queue_folder, error);
  if (c->plan.resumes)
    nf_queue_load(&shared->queue, c->queue_folder);
  return ok;
}

static bool search(nf_campaign *c, nf_error *error) {
  const nf_plan *plan = &c->plan;
  const int64_t cases_before = nf_engine_pool_result(&c->engine_pool).tally.cases;
  double synced = 0;
  bool is_warm = false;
  for (int running = 1; running && !nf_interrupted() && !has_enough(c);) {
    // A library may take longer over its first call than the whole turn has.
    is_warm = is_warm || !is_slow_to_start(&c->triage.target->setup) ||
              nf_engine_pool_result(&c->engine_pool).tally.cases > cases_before;
    c->start = is_warm ? c->start : nf_now();
    const double elapsed = nf_now() - c->start;
    if (c->length > 0 && elapsed >= c->length)
      break;
    const bool is_due = elapsed > synced + sync_seconds;
    synced = is_due ? elapsed : synced;
    if (!nf_engine_pool_check(&c->engine_pool, &running, error) ||
        (is_due && !sync_queue(c, error)) || !plan->progress(plan->context, error))
      return false;
    set_deadlines(c);
    nf_backlog_read(&c->backlog, c->engine_pool.hits[0]);
    // With a count for a bound, hits are examined at the end, in an order that no clock decides.
    const bool is_time = !plan->cases || plan->stop_on_first || c->backlog.count > 4096;
    const bool has_share = c->in_triage < triage_share * elapsed,
               has_unseen = nf_backlog_has_unseen(&c->backlog);
    if (is_time && !has_unseen && wants_survey(c)) {
      if (!survey(c, error))
        return false;
    } else if (is_time && may_examine(c) && (has_share || has_unseen || passes_if_known(c))) {
      if (!examine_one(c, error))
        return false;
    } else {
      if (c->backlog.count > 4096 && !may_examine(c)) // or the engines would have to wait
        nf_backlog_take(&c->backlog);
      else
        poll(&(struct pollfd){c->engine_pool.hits[0], POLLIN, 0}, c->backlog.count ? 0 : 1, 10);
    }
  }
  return true;
}

// At the end of a turn, a call that may be a hang gets its full timeout, or the hang would be lost.
// Its engine may only be blocked on the pipe of hits, so that is drained meanwhile.
static bool await_possible_hangs(nf_campaign *c, nf_error *error) {
  const double end = nf_now();
  c->engine_pool.shared->paused = NF_MAX_CHANNELS;
  c->engine_pool.shared->examine_by = 0;
  for (int running; !c->engine_pool.shared->has_hang && !nf_interrupted();) {
    if (!nf_engine_pool_check(&c->engine_pool, &running, error))
      return false;
    if (!nf_engine_pool_has_overdue_call(&c->engine_pool, end) ||
        !nf_backlog_read(&c->backlog, c->engine_pool.hits[0]))
      break;
    poll(NULL, 0, 5);
  }
  return true;
}

// With no time left, one failure of each verdict is reported without being minimized, unless a new
// finding has that verdict.
static bool keep_the_rest(nf_campaign *c, nf_error *error) {
  bool ok = true;
  for (int i = 0; ok && i < c->backlog.count && !has_enough(c); i++) {
    const nf_hit *hit = &c->backlog.hits[i];
    const nf_kind kind = hit->failure.verdict.kind;
    if (hit->was_concurrent || kind == NF_LEAK ||
        nf_findings_of_verdict(c->triage.findings, c->triage.target, hit->failure.verdict,
                               !nf_interrupted()))
      continue;
    nf_witness seen = witness_of(c, hit);
    while (seen.c.before)
      nf_case_drop_before(&seen.c, 0);
    ok = nf_triage_keep(&c->triage, &seen, clock_at(c, hit->time), error);
  }
  return ok;
}

// Hits of an unseen verdict or length go first, then surveys. Other hits get a little time, or all
// that is left if the run would pass: a new fault may look like a known one until it is minimized.
static bool finish_backlog(nf_campaign *c, nf_error *error) {
  const double start = nf_now();
  nf_backlog_read(&c->backlog, c->engine_pool.hits[0]);
  double uninterrupted = nf_now(); // the last time before any Ctrl-C
  for (int extra = 0; !has_enough(c) && !nf_triage_is_late(&c->triage) &&
                      !(nf_interrupted() && nf_now() > uninterrupted + 0.5);) {
    const bool has_unseen = nf_backlog_has_unseen(&c->backlog),
               surveys = !has_unseen && wants_survey(c);
    const bool in_grace = !nf_findings_new(c->triage.findings, NULL) ||
                          (c->length > 0 ? nf_now() < start + 0.1 * c->length : extra < 64);
    uninterrupted = nf_interrupted() ? uninterrupted : nf_now();
    if (!surveys && (!may_examine(c) || (!has_unseen && (extra++, !in_grace || nf_interrupted()))))
      break;
    if ((!(surveys ? survey(c, error) : examine_one(c, error)) && !nf_interrupted()) ||
        !c->plan.progress(c->plan.context, error))
      return false;
  }
  // If no call crashes alone, then it takes several together.
  c->unexplained.was_concurrent = false;
  return (!nf_triage_is_late(&c->triage) || keep_the_rest(c, error)) &&
         (!c->unexplained.count || count_findings(c, NF_CRASH, false) ||
          examine(c, c->unexplained, error) || nf_interrupted());
}

nf_campaign *nf_campaign_open(const nf_target_desc *target, const nf_plan *plan,
                              nf_findings *findings) {
  nf_campaign *c = nf_alloc(sizeof *c);
  c->plan = *plan;
  c->usual_triage = first_guess_of_triage;
  c->backlog.limits = &target->setup.limits;
  c->triage = (nf_triage){findings, target, &c->trial, 300, .stops_on_first = plan->stop_on_first};
  c->queue_folder = nf_queue_folder(findings->out, target);
  return c;
}

// Rerunning known and earlier findings gets half of the first turn at most.
static bool recheck(nf_campaign *c, nf_error *error) {
  nf_triage triage = c->triage;
  triage.deadline = c->length > 0 ? c->start + fmax(c->length / 2, fmin(c->length, 1)) : 0;
  const bool ok =
      nf_recheck_known(&triage, error) && (!c->plan.resumes || nf_recheck_saved(&triage, error));
  if (nf_triage_is_late(&triage))
    c->plan.say("--time is too short to run every known and earlier finding again",
                c->plan.context);
  c->engine_pool.shared->has_hang = count_findings(c, NF_HANG, false) > 0;
  for (int i = 0; i < triage.findings->known.count; i++)
    c->engine_pool.shared->has_hang |=
        triage.findings->known.entries[i].kind == NF_HANG &&
        nf_known_applies(&triage.findings->known.entries[i], triage.target);
  return ok;
}

// A triage worker that is slow to start loads alongside the engines' workers, off the clock.
static bool load(nf_campaign *c, nf_error *error) {
  const nf_setup *setup = &c->triage.target->setup;
  c->has_begun = true;
  return nf_engine_pool_open(&c->engine_pool, setup, &c->plan, error) && sync_queue(c, error) &&
         (!is_slow_to_start(setup) || c->length == 0 ||
          nf_trial_prepare(&c->trial, setup, error)) &&
         nf_engine_pool_start(&c->engine_pool, error);
}

bool nf_campaign_turn(nf_campaign *c, double seconds, double grace, double *used, nf_error *error) {
  const bool is_first = !c->has_begun;
  c->length = seconds;
  c->grace = grace;
  c->in_triage = *used = 0;
  bool ok = load(c, error);
  c->start = nf_now();
  ok = ok && (!is_first || recheck(c, error));
  if (ok) {
    c->engine_pool.shared->waiting = c->backlog.count;
    set_deadlines(c);
    c->engine_pool.shared->paused = 0;
    ok = search(c, error) || nf_interrupted();
    const double ran = nf_now() - c->start;
    ok = ok && (has_enough(c) || await_possible_hangs(c, error));
    nf_engine_pool_stop(&c->engine_pool);
    c->grace += fmax(nf_now() - c->start - ran - grace / 2, 0); // a wait for a hang is extra
    set_deadlines(c);
    // Failures that were found before an error are still reported.
    nf_error *second = nf_alloc(sizeof *second);
    ok &= finish_backlog(c, ok ? error : second);
    ok = ok && sync_queue(c, error);
    c->before += ran;
    *used = nf_now() - c->start;
    free(second);
  }
  nf_set_deadline(0);
  nf_engine_pool_close(&c->engine_pool);
  nf_trial_stop(&c->trial);
  while (waitpid(-1, NULL, WNOHANG) > 0) // the workers of engines that are gone
    continue;
  return ok;
}

nf_campaign_result nf_campaign_so_far(const nf_campaign *c) {
  nf_campaign_result result = nf_engine_pool_result(&c->engine_pool);
  result.unexamined = has_enough(c) ? 0 : c->backlog.count;
  result.seconds = c->before;
  return result;
}

void nf_campaign_close(nf_campaign *c) {
  if (c && c->has_begun)
    nf_engine_pool_free(&c->engine_pool);
  if (c) {
    free(c->backlog.hits);
    free(c->queue_folder);
  }
  free(c);
}
