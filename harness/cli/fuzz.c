// nanfuzz fuzz
#include "harness/base/process.h"
#include "harness/cli/invocation.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <sys/random.h>

typedef struct {
  nf_invocation *run;
  const nf_testee *target;
  double start;
} watch;

static void show(const nf_tally *tally, void *context) {
  const watch *w = context;
  const nf_findings *findings = &w->run->findings;
  nf_status_set(&w->run->status, "%d found (%d new)  %" PRId64 " slices  %.0f/s  %s on %s",
                findings->count, nf_findings_new(findings, NULL), tally->judged,
                (double)tally->judged / (nf_now() - w->start), w->target->name, w->target->device);
}

static void show_first_hit(nf_kind kind, double seconds, void *context) {
  const watch *w = context;
  nf_invocation_say(w->run, "first failure after %.3f s (%s); minimizing\n", seconds,
                    nf_kinds[kind].name);
}

// On a GPU, each engine also has a thread in the host.
static int default_jobs(const nf_testee *target) {
  cpu_set_t cores;
  int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return (int)nf_max(nf_min(target->subject.setup.device == NF_CPU ? count : count / 2, 16), 1);
}

static bool fuzz_one(nf_invocation *run, int which, double seconds) {
  const nf_options *o = &run->options;
  const nf_testee *target = &run->catalog.items[which];
  watch w = {run, target, nf_now()};
  nf_plan plan = {.seconds = seconds,
                  .cases = o->cases,
                  .seed = (uint64_t)o->seed,
                  .jobs = (int)nf_max(o->jobs    ? o->jobs
                                      : o->cases ? 1
                                                 : default_jobs(target),
                                      __builtin_popcount(o->engines)),
                  .engines = o->engines ? o->engines : 1U << NF_LIBFUZZER,
                  .feedback = o->has_feedback ? o->feedback : ~0U,
                  .loads_queue = !(o->has_seed && o->cases), // that run must repeat
                  .work = run->catalog.work,
                  .stop_on_first = o->stop_on_first,
                  .progress = show,
                  .first_hit = show_first_hit,
                  .context = &w};
  nf_invocation_say(run, "fuzzing %s on %s, contract %s, seed %" PRId64 "\n", target->name,
                    target->device, target->subject.contract.name, o->seed);
  nf_error error;
  return nf_campaign_run(target, &plan, &run->findings, &run->results[which], &error) ||
         nf_invocation_give_up(run, which, &error);
}

bool nf_command_fuzz(nf_invocation *run) {
  nf_options *o = &run->options;
  uint32_t seed = 0;
  if (!o->has_seed && getrandom(&seed, sizeof seed, 0) > 0)
    o->seed = seed;
  if (!nf_invocation_prepare(run, o->operands.count) ||
      !nf_catalog_work(&run->catalog, &run->error))
    return false;
  int usable = 0;
  for (int i = 0; i < run->catalog.count; i++)
    usable += !run->catalog.items[i].unavailable;
  const double total = o->time > 0 ? o->time : o->cases ? 0 : fmax(30, 2 * usable);
  for (int i = 0; i < run->catalog.count && !nf_interrupted(); i++) {
    if (o->stop_on_first && nf_findings_new(&run->findings, NULL))
      break;
    if (!run->catalog.items[i].unavailable && !fuzz_one(run, i, total / usable))
      return false;
  }
  return true;
}
