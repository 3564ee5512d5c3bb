#include "harness/cli/exhaustive.h"

#include <inttypes.h>
#include <math.h>

static const double save_seconds = 15, estimate_after = 5, long_seconds = 600;

bool nf_exhaustive_open(nf_exhaustive *e, nf_invocation *run, const nf_target_desc *target,
                        nf_test_run *test_runs, int count, nf_error *error) {
  const nf_options *o = &run->options;
  *e = (nf_exhaustive){run, target, {.test_runs = test_runs, .count = count}};
  for (nf_test_run *t = test_runs; t < test_runs + count; t++) {
    if (!nf_sweep_open(&t->sweep, &t->test, &target->setup.limits, o->asked.setup.limits.length,
                       error))
      return false;
    t->sweep.goes_on =
        o->lets_hazards_pass || nf_known_has_any(&run->findings.known, target, false);
  }
  const char *work = nf_catalog_work(&run->catalog, error);
  if (!work || !nf_ledger_open(&e->ledger, target, o->share, test_runs, count, work, error))
    return false;
  int64_t left = 0, passed = 0;
  for (const nf_test_run *t = test_runs; t < test_runs + count; t++) {
    e->cost += nf_sweep_cost(&t->sweep, &t->test, 1 << NF_TO_DO);
    left += nf_sweep_slices(&t->sweep, &t->test, 1 << NF_TO_DO);
    passed += nf_sweep_slices(&t->sweep, &t->test, 1 << NF_PASSED_BEFORE);
  }
  nf_invocation_say(run,
                    passed ? "%" PRId64 " slices to go; %" PRId64 " passed in an earlier run\n"
                           : "%" PRId64 " slices to go\n",
                    left, passed);
  e->start = e->saved = e->samples[0][0] = e->samples[1][0] = nf_now();
  return true;
}

static void print_duration(char text[32], double seconds) {
  const double unit = seconds < 100 ? 1 : seconds < 6000 ? 60 : seconds < 172800 ? 3600 : 86400;
  snprintf(text, 32, "%.0f %s", ceil(seconds / unit),
           unit == 1      ? "s"
           : unit == 60   ? "minutes"
           : unit == 3600 ? "hours"
                          : "days");
}

// Short slices are slow for their size, so the rate is taken over about the latter half of the run.
static double seconds_left(nf_exhaustive *e, double now, double cost) {
  if (now - e->start > 1.5 * (e->samples[1][0] - e->start) + 0.5) {
    memcpy(e->samples[0], e->samples[1], sizeof e->samples[0]);
    e->samples[1][0] = now;
    e->samples[1][1] = cost;
  }
  return cost > e->samples[0][1]
             ? fmax(e->cost - cost, 0) * (now - e->samples[0][0]) / (cost - e->samples[0][1])
             : -1;
}

bool nf_exhaustive_show(nf_exhaustive *e, nf_suite_progress progress, nf_error *error) {
  const double now = nf_now(), left = seconds_left(e, now, progress.cost),
               percent = floor(1000 * fmin(progress.cost / fmax(e->cost, 1), 1)) / 10;
  char duration[32] = "?";
  if (left >= 0)
    print_duration(duration, left);
  nf_status_set(&e->run->status, "%.1f%%  %s left  %" PRId64 " slices  %s on %s", percent, duration,
                progress.judged, e->target->name, e->target->device);
  if (!e->has_estimated && left >= 0 && now > e->start + estimate_after) {
    e->has_estimated = true;
    nf_invocation_say(
        e->run, "about %s to go%s\n", duration,
        left > long_seconds && e->target->setup.worker.device == NF_CPU
            ? "; warning: that is long, and this is the CPU. --length, --op, --dtype and "
              "--filter cut it down, and a run that is stopped resumes"
            : "");
  }
  if (now < e->saved + save_seconds)
    return true;
  e->saved = now;
  return nf_ledger_save(&e->ledger, error);
}

bool nf_exhaustive_finish(nf_exhaustive *e, nf_error *error) {
  for (int i = 0; i < e->run->catalog.count; i++)
    if (e->run->catalog.items[i] == e->target)
      e->run->results[i].seconds = nf_now() - e->start;
  nf_ledger_read_others(&e->ledger);
  return nf_ledger_save(&e->ledger, error);
}

static void print_runs(FILE *out, const json_t *runs) {
  for (size_t i = 0; i < json_array_size(runs); i++) {
    const json_t *run = json_array_get(runs, i);
    const long long first = json_integer_value(json_array_get(run, 0)),
                    last = json_integer_value(json_array_get(run, 1)),
                    step = json_integer_value(json_array_get(run, 2));
    fprintf(out,
            first == last ? "%s%lld"
            : step == 1   ? "%s%lld:%lld"
                          : "%s%lld:%lld:%lld",
            i ? "," : " ", first, last, step);
  }
}

static char *describe_coverage(const nf_test_run *t, const json_t *coverage) {
  static const char *const parts[][2] = {
      {"passed", "passed"}, {"failed", "failed"}, {"left_out", "left out"}, {"not_run", "not run"}};
  nf_text text;
  FILE *out = nf_text_open(&text);
  fputs(t->sweep.why_none ? t->sweep.why_none : nf_text_at(coverage, "of"), out);
  for (int i = 0, shown = 0; i < NF_COUNT(parts); i++) {
    const json_t *runs = json_object_get(coverage, parts[i][0]);
    if (json_array_size(runs)) {
      fputs(shown++ ? ";" : "", out);
      print_runs(out, runs);
      fprintf(out, " %s", parts[i][1]);
    }
  }
  return nf_text_close(&text);
}

void nf_exhaustive_report(const nf_exhaustive *e) {
  json_t *all = json_object_get(e->run->extra, "sweeps");
  for (const nf_test_run *t = e->ledger.test_runs; t < e->ledger.test_runs + e->ledger.count; t++) {
    json_t *coverage = nf_sweep_coverage(&t->sweep, &t->test);
    char *text = describe_coverage(t, coverage);
    nf_invocation_say(e->run, "  %-30s %s\n", t->test.name, text);
    json_object_set_new(coverage, "target", nf_json_string(e->target->name));
    json_object_set_new(coverage, "name", json_string(t->test.name));
    json_array_append_new(all, coverage);
    free(text);
  }
}

void nf_exhaustive_close(nf_exhaustive *e) {
  for (int i = 0; i < e->ledger.count; i++)
    free(e->ledger.test_runs[i].sweep.states);
  nf_ledger_close(&e->ledger);
}
