// A run's record in the campaign folder, OUT/runs/ID.json, and its log.
#include "harness/base/files.h"
#include "harness/cli/invocation.h"
#include "harness/finding/folder.h"
#include "harness/report/finding_files.h"
#include "harness/report/page.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SAMPLES = 200, MOST_RUNS = 2000 };
static const double log_seconds = 60, save_seconds = 15;

static void put_time(char *text, size_t size, const char *format) {
  const time_t now = time(NULL);
  strftime(text, size, format, gmtime_r(&now, &(struct tm){0}));
}

static void open_journal(nf_journal *j) {
  char now[24];
  struct timespec fine;
  clock_gettime(CLOCK_REALTIME, &fine);
  put_time(now, sizeof now, "%Y%m%d-%H%M%S");
  snprintf(j->id, sizeof j->id, "%s.%03d-%08x", now, (int)(fine.tv_nsec / 1000000),
           (unsigned)nf_entropy());
  put_time(j->started, sizeof j->started, "%Y-%m-%dT%H:%M:%SZ");
  j->interval = 0.1;
  j->timeline = json_array();
}

static int64_t sample(nf_invocation *run, double elapsed) {
  nf_journal *j = &run->journal;
  int64_t slices = 0, discoveries = 0;
  for (int i = 0; i < run->catalog.count; i++) {
    slices += run->results[i].tally.judged;
    discoveries += run->results[i].discoveries;
  }
  json_array_append_new(j->timeline,
                        json_pack("[fIiI]", round(elapsed * 100) / 100, (json_int_t)slices,
                                  run->findings.count, (json_int_t)discoveries));
  j->sampled = elapsed;
  if (json_array_size(j->timeline) > MOST_SAMPLES) { // drop every second sample
    for (size_t i = 1; i + 1 < json_array_size(j->timeline); i++)
      json_array_remove(j->timeline, i);
    j->interval *= 2;
  }
  return slices;
}

static bool save(nf_invocation *run, bool is_finished, nf_error *error) {
  const nf_journal *j = &run->journal;
  char machine[256] = "", *name = nf_sprintf("runs/%s.json", j->id);
  gethostname(machine, sizeof machine - 1);
  json_t *record = nf_invocation_to_json(run, "");
  json_t *more =
      json_pack("{ss ss ss so sb sO}", "id", j->id, "command",
                nf_command_name(run->options.command), "started", j->started, "machine",
                nf_json_string(machine), "finished", is_finished, "timeline", j->timeline);
  json_object_update(record, more);
  json_decref(more);
  const bool ok = nf_json_write(run->options.out, name, record, error);
  free(name);
  return ok;
}

bool nf_journal_update(nf_invocation *run, nf_error *error) {
  nf_journal *j = &run->journal;
  const double elapsed = nf_now() - run->start;
  if (!j->timeline)
    open_journal(j);
  const bool logs = !run->status.is_live && elapsed >= j->logged + log_seconds;
  const int64_t slices = logs || elapsed >= j->sampled + j->interval ? sample(run, elapsed) : 0;
  if (logs) {
    char now[32];
    put_time(now, sizeof now, "%Y-%m-%dT%H:%M:%SZ");
    nf_invocation_say(run, "%s  %.0f min  %" PRId64 " slices  %.0f/s  %d found (%d new)\n", now,
                      elapsed / 60, slices,
                      (double)(slices - j->logged_slices) / (elapsed - j->logged),
                      run->findings.count, nf_findings_new(&run->findings, NULL));
    j->logged = elapsed;
    j->logged_slices = slices;
  }
  if (elapsed < j->saved + save_seconds && j->saved > 0)
    return true;
  j->saved = elapsed;
  return nf_findings_rewrite(&run->findings, error) && save(run, false, error);
}

// The records' names sort by time.
static void drop_old_runs(const char *out) {
  nf_words names = {0};
  nf_error ignored;
  char *folder = nf_sprintf("%s/runs", out);
  nf_list_folder(folder, &names, &ignored);
  for (int i = 0; i < names.count - MOST_RUNS; i++) {
    char *path = nf_sprintf("%s/%s", folder, names.items[i]);
    remove(path);
    free(path);
  }
  nf_words_free(&names);
  free(folder);
}

bool nf_journal_close(nf_invocation *run, nf_error *error) {
  if (!run->journal.timeline)
    open_journal(&run->journal);
  sample(run, nf_now() - run->start);
  drop_old_runs(run->options.out);
  nf_merged merged = {0};
  const bool ok = save(run, true, error) && nf_merged_add(&merged, run->options.out, error) &&
                  nf_page_write(&merged, run->options.out, "report.html", error);
  nf_merged_free(&merged);
  return ok;
}
