// Each solution gets a run of its own, so that several build at once and none can end the others.
#include "harness/cli/solutions.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/cli/problems.h"
#include "harness/report/junit.h"
#include "harness/report/page.h"
#include "harness/report/sarif.h"
#include "harness/report/solution_table.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
  nf_invocation *run;
  nf_words solutions, problems;
  json_t **results; // what each run printed for --json
  _Atomic int next, done;
} folder_run;

// A name with no dot or slash may be a bundled family's or a project's target.
bool nf_names_solutions(const nf_options *o) {
  const char *reference = o->asked.helpers[NF_REFERENCE];
  return o->command == NF_FUZZ && o->operands.count == 1 && nf_is_folder(o->operands.items[0]) &&
         (reference ? nf_is_folder(reference) : strpbrk(o->operands.items[0], "./") != NULL);
}

// PyTorch builds an extension in a folder of its name, and many solutions use the same name. Unless
// each has its own place for those folders, one may be judged by another's kernel.
static void add_shell(nf_words *argv, const char *solution) {
  char *path = realpath(solution, NULL);
  nf_words_split(argv, "sh -c", &(nf_error){0});
  nf_words_add(argv,
               "all=${TORCH_EXTENSIONS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/torch_extensions}; "
               "export TORCH_EXTENSIONS_DIR=\"$all/nanfuzz-$0\"; exec \"$@\" >&3 3>&-");
  nf_words_add(argv, "%016" PRIx64, XXH3_64bits(path, path ? strlen(path) : 0));
  free(path);
}

static nf_words command_for(const nf_options *o, const char *solution, const char *problem) {
  static const char *const own[] = {"reference", "jobs", "junit", "sarif", "json"};
  nf_words argv = {0};
  add_shell(&argv, solution);
  nf_add_own_path(&argv, "", "../../bin/nanfuzz");
  nf_words_split(&argv, o->time > 0 || o->cases ? "fuzz --json" : "fuzz --json --time=10",
                 &(nf_error){0});
  nf_words_add(&argv, "--jobs=1");
  for (int i = 0; i < o->given.count; i++) {
    bool is_own = false;
    for (int k = 0; k < NF_COUNT(own); k++)
      is_own |= nf_starts_with(o->given.items[i] + 2, own[k]);
    if (!is_own)
      nf_words_add(&argv, "%s", o->given.items[i]);
  }
  nf_words_add(&argv, "--reference=%s:Model", problem);
  nf_words_add(&argv, "--");
  nf_words_add(&argv, "%s:ModelNew", solution);
  return argv;
}

static json_t *fuzz_one(const folder_run *f, const char *solution) {
  const char *problem = nf_problem_for(solution, &f->problems);
  if (!problem)
    return json_pack("{ss}", "error",
                     "no one problem has its number or its name, or lies beside it");
  nf_words argv = command_for(&f->run->options, solution, problem);
  nf_finished finished;
  nf_error *error = nf_alloc(sizeof *error);
  json_t *result = NULL;
  if (nf_run(&argv, &finished, error)) {
    result = json_loads(finished.answer, 0, NULL);
    char *ending = nf_describe_exit(finished.wait_status);
    const bool fails = finished.wait_status == W_EXITCODE(NF_EXIT_FINDINGS, 0),
               has_ended = result && (fails || !finished.wait_status);
    result = result ? result : json_object();
    if (!has_ended && !*nf_text_at(result, "error"))
      json_object_set_new(result, "error", json_sprintf("its run %s", ending));
    if (json_is_true(json_object_get(result, "interrupted")))
      json_object_set_new(result, "error", json_string("interrupted"));
    json_object_set_new(result, "fails", json_boolean(fails));
    free(ending);
    nf_finished_free(&finished);
  }
  result = result ? result : json_pack("{so}", "error", nf_json_string(error->text));
  json_object_set_new(result, "problem", nf_json_string(problem));
  free(error);
  nf_words_free(&argv);
  return result;
}

static void *work(void *argument) {
  folder_run *f = argument;
  for (int i; (i = f->next++) < f->solutions.count; f->done++)
    f->results[i] = nf_interrupted() ? json_pack("{ss}", "error", "interrupted")
                                     : fuzz_one(f, f->solutions.items[i]);
  return NULL;
}

static void fuzz_all(folder_run *f) {
  cpu_set_t cores;
  const int64_t asked = f->run->options.jobs,
                usual = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1,
                jobs = nf_min(asked ? asked : nf_min(usual, 16), f->solutions.count);
  pthread_t *threads = nf_alloc((size_t)jobs * sizeof *threads);
  int started = 0;
  while (started < jobs && pthread_create(&threads[started], NULL, work, f) == 0)
    started++;
  if (!started)
    work(f);
  for (; f->done < f->solutions.count; usleep(50000)) {
    nf_status_set(&f->run->status, "%d of %d solutions", f->done, f->solutions.count);
    for (int i = 0; nf_interrupted() && i < started; i++) // a signal wakes only one thread
      pthread_kill(threads[i], SIGINT);
  }
  while (started > 0)
    pthread_join(threads[--started], NULL);
  free(threads);
}

// The new finding that needs the least, since that is the most likely to matter.
static const json_t *plainest_finding(const json_t *result) {
  const json_t *findings = json_object_get(result, "findings"), *best = NULL;
  for (size_t i = 0; i < json_array_size(findings); i++) {
    const json_t *f = json_array_get(findings, i);
    if (!json_is_true(json_object_get(f, "known")) &&
        (!best || json_array_size(json_object_get(f, "needs")) <
                      json_array_size(json_object_get(best, "needs"))))
      best = f;
  }
  return best;
}

static json_t *row_of(const char *solution, const json_t *result) {
  const bool fails = json_is_true(json_object_get(result, "fails"));
  const json_t *finding = fails ? plainest_finding(result) : NULL;
  const char *error = nf_text_at(result, "error"), *name = strstr(error, ":ModelNew: ");
  return json_pack("{so sO? ss sI sO? sO? sO? sO? so}", "solution", nf_json_string(solution),
                   "problem", json_object_get(result, "problem"), "verdict",
                   fails    ? "fails"
                   : *error ? "not tested"
                            : "passes",
                   "judged", (json_int_t)nf_integer_at(result, "slices"), "finding",
                   json_object_get(finding, "id"), "kind", json_object_get(finding, "kind"),
                   "needs", json_object_get(finding, "needs"), "minimized",
                   json_object_get(finding, "minimized"), "error",
                   fails || !*error ? json_null()
                                    : nf_json_string(name ? name + strlen(":ModelNew: ") : error));
}

// Adds one solution's run to what --json prints, and its findings to the `texts` of JUnit and
// SARIF.
static void add_result(json_t *all, json_t *texts, const char *solution, json_t *result) {
  json_t *row = row_of(solution, result), *findings = json_object_get(result, "findings"),
         *targets = json_object_get(result, "targets");
  json_array_append_new(json_object_get(all, "solutions"), row);
  json_array_extend(json_object_get(all, "findings"), findings);
  json_array_extend(json_object_get(all, "targets"), targets);
  if (!json_array_size(targets))
    json_array_append_new(json_object_get(all, "targets"),
                          json_pack("{so ss sO}", "name",
                                    json_sprintf("%s:ModelNew", nf_text_at(row, "solution")),
                                    "device", "", "error", json_object_get(row, "error")));
  for (int i = 0; i < 2; i++) {
    json_t *sum = json_object_get(all, i ? "cases" : "slices");
    json_integer_set(sum, json_integer_value(sum) + nf_integer_at(result, i ? "cases" : "slices"));
  }
  for (size_t i = 0; i < json_array_size(findings); i++) {
    const json_t *f = json_array_get(findings, i);
    json_object_set_new(
        texts, nf_text_at(f, "id"),
        json_pack("{so sb sO}", "text",
                  json_sprintf("%s\n  input     %s\n  expected  %s\n  got       %s\n",
                               nf_text_at(f, "kind"), nf_text_at(f, "input"),
                               nf_text_at(f, "expected"), nf_text_at(f, "got")),
                  "fails",
                  json_is_true(json_object_get(result, "fails")) &&
                      !json_is_true(json_object_get(f, "known")),
                  "file", json_object_get(row, "solution")));
  }
}

static bool write_text(const char *path, char *text, nf_error *error) {
  const bool ok = nf_write_path(path, text, error);
  free(text);
  return ok;
}

// The record of the whole has only the table. The runs of the solutions have their own.
static bool write_files(const nf_options *o, json_t *all, const json_t *texts, nf_error *error) {
  char name[64];
  const time_t now = time(NULL);
  strftime(name, sizeof name, "runs/%Y%m%d-%H%M%S.solutions.json", gmtime_r(&now, &(struct tm){0}));
  json_t *record = json_pack("{si ss sb sO}", "format", 1, "command", "fuzz", "finished", true,
                             "solutions", json_object_get(all, "solutions"));
  nf_merged merged = {0};
  const bool ok = nf_json_write(o->out, name, record, error) &&
                  nf_json_write(o->out, "run.json", json_incref(all), error) &&
                  (!o->junit || write_text(o->junit, nf_junit(all, NULL, texts), error)) &&
                  (!o->sarif || write_text(o->sarif, nf_sarif(all, texts), error)) &&
                  nf_merged_add(&merged, o->out, error) &&
                  nf_page_write(&merged, o->out, "report.html", error);
  nf_merged_free(&merged);
  return ok;
}

static nf_exit finish(folder_run *f) {
  nf_invocation *run = f->run;
  json_t *texts = json_object(),
         *all = json_pack("{si sn si si sf s[] s[] s[] sb}", "format", 1, "error", "cases", 0,
                          "slices", 0, "seconds", nf_now() - run->start, "solutions", "targets",
                          "findings", "interrupted", nf_interrupted());
  nf_exit status = NF_EXIT_CLEAN;
  for (int i = 0; i < f->solutions.count; i++) {
    add_result(all, texts, f->solutions.items[i], f->results[i]);
    if (json_is_true(json_object_get(f->results[i], "fails")))
      status = NF_EXIT_FINDINGS;
    else if (!status && *nf_text_at(f->results[i], "error"))
      status = NF_EXIT_CANNOT_TEST;
    json_decref(f->results[i]);
  }
  nf_text table;
  nf_put_solutions(nf_text_open(&table), json_object_get(all, "solutions"));
  char *text = nf_text_close(&table);
  nf_invocation_say(run, "%s", text);
  free(text);
  if (write_files(&run->options, all, texts, &run->error)) {
    nf_invocation_say(run, "report: %s/report.html\n", run->options.out);
    nf_invocation_print(run, json_incref(all));
  }
  json_decref(all);
  json_decref(texts);
  return status;
}

nf_exit nf_fuzz_solutions(nf_invocation *run) {
  const nf_options *o = &run->options;
  const char *folder = o->operands.items[0],
             *problems = o->asked.helpers[NF_REFERENCE] ? o->asked.helpers[NF_REFERENCE] : folder;
  nf_error *error = &run->error;
  folder_run f = {run};
  const bool ok =
      nf_find_solutions(folder, &f.solutions, error) &&
      nf_find_problems(problems, &f.problems, error) &&
      (f.solutions.count || nf_bad_input(error, "no .py file in %s defines ModelNew", folder)) &&
      (f.problems.count ||
       nf_bad_input(error,
                    "no .py file in %s defines get_inputs; --reference names the problems' folder",
                    problems)) &&
      nf_make_folders(o->out, error);
  nf_exit status = error->status;
  if (ok) {
    nf_invocation_say(run, "fuzzing %d solution%s\n", f.solutions.count,
                      f.solutions.count == 1 ? "" : "s");
    f.results = nf_alloc((size_t)f.solutions.count * sizeof(json_t *));
    fuzz_all(&f);
    status = finish(&f);
  }
  free(f.results);
  nf_words_free(&f.solutions);
  nf_words_free(&f.problems);
  return status;
}
