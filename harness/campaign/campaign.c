#include "harness/campaign/campaign.h"

#include "harness/campaign/backlog.h"
#include "harness/campaign/crew.h"
#include "harness/campaign/queue.h"
#include "harness/findings/triage.h"

#include <math.h>
#include <poll.h>

// Hits that are no news get this share of the time.
static const double triage_share = 0.25;

typedef struct {
  const nf_plan *plan;
  nf_crew crew;
  nf_backlog backlog;
  nf_trial trial; // started for the first hit
  nf_triage triage;
  double start, in_triage;
  char *queue_folder;
  int saved; // entries of the queue
} campaign;

// The calls before a failure are kept as far back as they are small.
static nf_case case_of(const nf_hit *hit, const nf_limits *limits) {
  int first = hit->count - 1;
  while (first > 0) {
    nf_spec spec = nf_recipe_spec(&hit->recipes[first - 1], limits);
    if (nf_view_count(&spec.view) > (first == hit->count - 1 ? 1 << 22 : 1 << 17))
      break;
    first--;
  }
  nf_case c = {.before = hit->count - 1 - first,
               .repeat = nf_recipe_calls(&hit->recipes[hit->count - 1])};
  for (int i = first; i < hit->count; i++)
    c.calls[i - first] = nf_recipe_input(&hit->recipes[i], limits);
  return c;
}

static bool examine_one(campaign *c, nf_error *error) {
  const nf_subject *subject = &c->triage.target->subject;
  const double start = nf_now();
  const nf_hit hit = nf_backlog_take(&c->backlog);
  if (c->in_triage == 0)
    c->plan->first_hit(hit.failure.verdict.kind, hit.time - c->start, c->plan->context);
  // Two busy contexts take turns on a GPU, and both crawl. On the CPU, this needs a core.
  c->crew.board->paused = c->crew.board->shares_host ? NF_MAX_LANES : c->plan->jobs > 1;
  bool ok = c->trial.subject || nf_trial_start(&c->trial, subject, error);
  if (ok) {
    nf_witness seen = {case_of(&hit, &subject->limits), hit.failure};
    memcpy(seen.message, hit.message, sizeof seen.message);
    ok = nf_triage_run(&c->triage, &seen, hit.had_company, fmax(hit.time - c->start, 0), error);
  } else {
    c->trial.subject = NULL;
  }
  c->crew.board->paused = 0;
  c->in_triage += nf_now() - start;
  return ok;
}

static bool is_satisfied(const campaign *c) {
  return c->plan->stop_on_first && nf_findings_new(c->triage.findings, c->triage.target) > 0;
}

static void show_progress(const campaign *c) {
  nf_tally tally = nf_crew_tally(&c->crew);
  c->plan->progress(&tally, c->plan->context);
}

static bool search(campaign *c, nf_error *error) {
  const nf_plan *plan = c->plan;
  for (int running = 1; running && !nf_interrupted() && !is_satisfied(c);) {
    double elapsed = nf_now() - c->start;
    if (plan->seconds > 0 && elapsed >= plan->seconds)
      break;
    if (!nf_crew_check(&c->crew, &running, error) ||
        (elapsed > 10 && !nf_queue_save(&c->crew.board->queue, &c->saved, c->queue_folder, error)))
      return false;
    nf_backlog_read(&c->backlog, c->crew.hits);
    show_progress(c);
    // With a count for a bound, hits are examined at the end, in an order that no clock decides.
    bool may_examine = !plan->cases || plan->stop_on_first || c->backlog.count > 4096;
    if (c->backlog.count && may_examine &&
        (c->in_triage < triage_share * elapsed || nf_backlog_has_news(&c->backlog))) {
      if (!examine_one(c, error))
        return false;
    } else {
      poll(&(struct pollfd){c->crew.hits, POLLIN, 0}, c->backlog.count ? 0 : 1, 10);
    }
  }
  return true;
}

// News is always examined; the rest for a little while.
static bool finish_backlog(campaign *c, nf_error *error) {
  const double grace = nf_now() + 0.1 * c->plan->seconds;
  nf_backlog_read(&c->backlog, c->crew.hits);
  for (int extra = 0; c->backlog.count && !is_satisfied(c);) {
    bool in_grace = c->plan->cases ? extra < 64 : nf_now() < grace;
    if (!nf_backlog_has_news(&c->backlog) && (extra++, !in_grace || nf_interrupted()))
      break;
    if (!examine_one(c, error) && !nf_interrupted())
      return false;
    show_progress(c);
  }
  return true;
}

bool nf_campaign_run(const nf_testee *target, const nf_plan *plan, nf_findings *findings,
                     nf_campaign_result *result, nf_error *error) {
  campaign c = {.plan = plan, .backlog.limits = &target->subject.limits};
  c.triage = (nf_triage){findings, target, &c.trial,
                         plan->seconds > 0 ? fmin(fmax(plan->seconds, 20), 300) : 300};
  c.queue_folder = nf_queue_folder(findings->out, target);
  double seconds = 0;
  bool ok = nf_crew_start(&c.crew, &target->subject, plan,
                          plan->loads_queue ? c.queue_folder : NULL, error);
  if (ok) {
    c.start = nf_now();
    c.crew.board->paused = 0;
    ok = search(&c, error) || nf_interrupted();
    seconds = nf_now() - c.start;
    nf_crew_stop(&c.crew);
    ok = ok && nf_queue_save(&c.crew.board->queue, &c.saved, c.queue_folder, error);
    // What was found before the target gave out still counts.
    nf_error *second = nf_alloc(sizeof *second);
    ok &= finish_backlog(&c, ok ? error : second);
    free(second);
  }
  *result = nf_crew_result(&c.crew);
  result->unexamined = is_satisfied(&c) ? 0 : c.backlog.count;
  result->seconds = seconds;
  free(c.queue_folder);
  nf_trial_stop(&c.trial);
  nf_crew_free(&c.crew);
  free(c.backlog.hits);
  return ok;
}
