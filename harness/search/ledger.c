#include "harness/search/ledger.h"

#include "harness/base/files.h"
#include "harness/target/reads.h"

#include <inttypes.h>
#include <xxhash.h>

static void put_range(FILE *out, const nf_range *r) {
  fprintf(out, "\n%" PRId64 ":%" PRId64 ":%" PRId64, r->min, r->max, r->step);
  for (int i = 0; i < r->listed; i++)
    fprintf(out, ",%" PRId64, r->list[i]);
}

static bool add_to_hash(uint64_t *hash, const char *path, nf_error *error) {
  size_t size;
  char *code = nf_read_file(path, SIZE_MAX / 2, &size, error);
  if (!code)
    return false;
  *hash = XXH3_64bits_withSeed(code, size, *hash);
  free(code);
  return true;
}

static char *folder_for(const nf_target_desc *target, nf_error *error) {
  const nf_setup *s = &target->setup;
  uint64_t code = 0;
  // For a call of OpenCL or Python, the module holds only the call.
  if (!add_to_hash(&code, s->worker.module, error) ||
      ((target->language == NF_OPENCL || s->worker.is_python_call) &&
       !add_to_hash(&code, target->path, error)))
    return NULL;
  nf_text text;
  FILE *out = nf_text_open(&text);
  fprintf(out, "%d\n%s\n%s\n%s\n%s\n%" PRIx64 " %" PRId64 " %d %u\n", NF_SUITE_VERSION,
          target->name, target->device, target->version, s->worker.entry, code, s->limits.max_bytes,
          s->worker.is_sanitized, s->limits.outputs);
  json_dumpf(target->contract, out, JSON_SORT_KEYS);
  put_range(out, &s->limits.length);
  put_range(out, &s->limits.rows);
  char *identity = nf_text_close(&text),
       *folder = nf_sprintf("%s/sweeps/%016" PRIx64, s->out,
                            (uint64_t)XXH3_64bits(identity, strlen(identity)));
  free(identity);
  return folder;
}

static void name_file(nf_share share, char name[40]) {
  snprintf(name, 40, "%d-of-%d.json", share.which, share.count);
}

// Whether the target read something that has changed since. With no reads logged, it may have.
static bool is_stale(json_t *reads) {
  const char *path;
  json_t *stamp;
  json_object_foreach(reads, path, stamp) {
    if (!json_is_string(stamp) || nf_differs_from_stamp(path, json_string_value(stamp)))
      return true;
  }
  return reads && !json_object_size(reads);
}

// A file that cannot be read only costs the time to do its work again. `reads` may be NULL.
static json_t *load_tests(const nf_ledger *l, const char *name, json_t *reads) {
  nf_error *ignored = nf_alloc(sizeof *ignored);
  char *path = nf_sprintf("%s/%s", l->folder, name);
  json_t *record = nf_record_load(path, ignored), *tests = json_object_get(record, "tests");
  const bool holds = json_is_object(tests) && !is_stale(json_object_get(record, "reads"));
  tests = holds ? json_incref(tests) : json_object();
  if (holds && reads)
    json_object_update(reads, json_object_get(record, "reads"));
  json_decref(record);
  free(path);
  free(ignored);
  return tests;
}

static void mark_passed(nf_ledger *l, const json_t *tests, nf_batch_state state) {
  for (nf_test_run *run = l->test_runs; run < l->test_runs + l->count; run++) {
    const char *flags = nf_text_at(tests, run->test.name);
    for (int i = 0; i < run->sweep.count && flags[i]; i++)
      if (flags[i] == '1' && run->sweep.states[i] == state)
        run->sweep.states[i] = NF_PASSED_BEFORE;
  }
}

static bool is_own(const nf_ledger *l, const nf_test_run *run, int batch) {
  return (batch + run->test.group) % l->share.count == l->share.which;
}

static void assign_batches(nf_ledger *l) {
  for (nf_test_run *run = l->test_runs; run < l->test_runs + l->count; run++)
    for (int i = 0; i < run->sweep.count; i++)
      run->sweep.states[i] = is_own(l, run, i) ? NF_TO_DO : NF_FOR_OTHERS;
}

// Skipped batches are tried again, but are no reason to resume, since they would judge nothing.
static bool has_work(const nf_ledger *l) {
  for (const nf_test_run *run = l->test_runs; run < l->test_runs + l->count; run++) {
    const char *flags = nf_text_at(l->own, run->test.name);
    for (int i = 0, known = (int)strlen(flags); i < run->sweep.count; i++)
      if (is_own(l, run, i) && (i >= known || flags[i] == '0'))
        return true;
  }
  return false;
}

// Workers take their environment from this process.
static void log_workers(nf_ledger *l) {
  nf_words settings = {0};
  nf_reads_begin(l->log, &settings);
  for (int i = 0; i < settings.count; i++) {
    char *value = strchr(settings.items[i], '=');
    *value++ = '\0';
    setenv(settings.items[i], value, true);
  }
  nf_words_free(&settings);
}

// What was not there is left out, as a run makes such files for itself. So is what is not UTF-8.
static void take_reads(nf_ledger *l) {
  const char *path;
  json_t *logged = nf_reads_load(l->log), *stamp;
  json_object_foreach(logged, path, stamp) {
    if (!nf_stamp_is_missing(json_string_value(stamp)) && !json_object_get(l->reads, path))
      json_object_set(l->reads, path, stamp);
  }
  json_decref(logged);
}

bool nf_ledger_open(nf_ledger *l, const nf_target_desc *target, nf_share share,
                    nf_test_run *test_runs, int count, const char *work, nf_error *error) {
  *l = (nf_ledger){folder_for(target, error), share, test_runs, count};
  if (!l->folder)
    return false;
  char name[40];
  name_file(share, name);
  l->own = load_tests(l, name, l->reads = json_object());
  l->log = nf_sprintf("%s/sweep.reads", work);
  log_workers(l);
  assign_batches(l);
  if (has_work(l))
    mark_passed(l, l->own, NF_TO_DO);
  return nf_ledger_save(l, error);
}

bool nf_ledger_save(nf_ledger *l, nf_error *error) {
  for (const nf_test_run *run = l->test_runs; run < l->test_runs + l->count; run++) {
    char *flags = nf_alloc((size_t)run->sweep.count + 1);
    for (int i = 0; i < run->sweep.count; i++) {
      const nf_batch_state state = run->sweep.states[i];
      flags[i] = (char)(!is_own(l, run, i)                                ? '0'
                        : state == NF_PASSED || state == NF_PASSED_BEFORE ? '1'
                        : state == NF_BATCH_SKIPPED                       ? '-'
                                                                          : '0');
    }
    json_object_set_new(l->own, run->test.name, json_string(flags));
    free(flags);
  }
  char name[40];
  name_file(l->share, name);
  take_reads(l);
  return nf_json_write(l->folder, name,
                       json_pack("{sisOsO}", "format", 1, "tests", l->own, "reads", l->reads),
                       error);
}

void nf_ledger_read_others(nf_ledger *l) {
  for (int i = 0; i < l->share.count; i++) {
    char name[40];
    name_file((nf_share){i, l->share.count}, name);
    json_t *tests = load_tests(l, name, NULL);
    mark_passed(l, tests, NF_FOR_OTHERS);
    json_decref(tests);
  }
}

void nf_ledger_close(nf_ledger *l) {
  json_decref(l->own);
  json_decref(l->reads);
  free(l->log);
  free(l->folder);
}
