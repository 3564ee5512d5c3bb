// nanfuzz accept: adds a run's findings to the file of known findings, and their cases to a corpus.
#include "harness/base/files.h"
#include "harness/case/case_file.h"
#include "harness/cli/invocation.h"
#include "harness/report/merge.h"
#include "harness/search/failure_text.h"

#include <string.h>
#include <xxhash.h>

typedef struct {
  nf_invocation *run;
  char *corpus, *path; // the folder of cases, and the file of known findings
  json_t *file;        // as the user wrote it
  nf_known known;
  json_t *added;
  bool is_changed;
} baseline;

// A case's path relative to the known file, so that the two can be checked in together.
static char *relative_case_path(const baseline *b, const char *name) {
  char *folder = nf_folder_of(b->path), *from = realpath(folder, NULL),
       *to = realpath(b->corpus, NULL);
  char *start = nf_sprintf("%s/", from && from[1] ? from : ""),
       *end = nf_sprintf("%s/%s", to ? to : b->corpus, name);
  size_t common = 0;
  for (size_t i = 0; start[i] && start[i] == end[i]; i++)
    common = start[i] == '/' ? i + 1 : common;
  nf_text relative;
  nf_text_open(&relative);
  for (const char *p = start + common; (p = strchr(p, '/')); p++)
    fputs("../", relative.out);
  fputs(end + common, relative.out);
  void *const parts[] = {folder, from, to, start, end};
  for (int i = 0; i < NF_COUNT(parts); i++)
    free(parts[i]);
  return nf_text_close(&relative);
}

// A bundled target's name becomes nested folders; a file's path is flattened to one folder. An
// absolute path is of this machine alone, so only its end is kept, from the file's name.
static char *case_name(const nf_known_entry *entry, const char *text) {
  const bool is_plain =
      !entry->target[strspn(entry->target, "abcdefghijklmnopqrstuvwxyz0123456789-_/")] &&
      entry->target[0] != '/';
  const char *own = entry->target, *dot = strrchr(own, '.');
  if (*own == '/' && dot)
    own = (const char *)memrchr(own, '/', (size_t)(dot - own)) + 1;
  char *folder = is_plain ? nf_strdup(own) : nf_file_name(own);
  char *name = nf_sprintf("%s/%s-%08x.json", folder, nf_kinds[entry->kind].name,
                          (unsigned)XXH3_64bits(text, strlen(text)));
  free(folder);
  return name;
}

static bool add_case(baseline *b, const nf_known_entry *entry, nf_error *error) {
  char *text = nf_case_print(entry->sample), *name = case_name(entry, text),
       *path = nf_sprintf("%s/%s", b->corpus, name);
  const bool is_new = !nf_is_file(path), ok = nf_write_file(b->corpus, name, text, error);
  if (ok && is_new) {
    nf_invocation_say(b->run, "%s\n", path);
    json_array_append_new(b->added, json_pack("{so}", "case", nf_json_string(path)));
  }
  free(text);
  free(name);
  free(path);
  return ok;
}

static bool add_entry(baseline *b, const nf_known_entry *entry, const json_t *finding,
                      nf_error *error) {
  for (int i = 0; i < b->known.count; i++)
    if (nf_known_includes(&b->known.entries[i], entry) &&
        !(entry->chart && json_is_true(json_object_get(finding, "regression"))))
      return true;
  char *text = nf_case_print(entry->sample), *name = case_name(entry, text),
       *folder = nf_folder_of(b->path);
  bool ok = nf_write_file(b->corpus, name, text, error) && nf_make_folders(folder, error);
  if (ok) {
    const char *reason = b->run->options.reason;
    char *relative = relative_case_path(b, name),
         *own = nf_sprintf("accepted without a reason: expected %s, got %s",
                           nf_text_at(finding, "expected"), nf_text_at(finding, "got"));
    json_t *object = nf_known_entry_to_json(entry),
           *alone = json_pack("{sis[O]}", "format", 1, "findings", object);
    json_object_set_new(object, "reason", nf_json_string(reason ? reason : own));
    json_object_set_new(object, "case", nf_json_string(relative));
    json_array_append(json_object_get(b->file, "findings"), object);
    json_array_append_new(b->added, object);
    ok = nf_known_from_json(&b->known, alone, folder, error);
    char *covered = nf_describe_entry(entry);
    nf_invocation_say(b->run, "%s/%s\n  %s\n", b->corpus, name, covered);
    b->is_changed = true;
    free(covered);
    json_decref(alone);
    free(relative);
    free(own);
  }
  free(text);
  free(name);
  free(folder);
  return ok;
}

// Adds the entries of each merged folder's known.json that have `breadth` ops and dtypes in all.
static bool add_finding(baseline *b, const json_t *finding, int breadth, nf_error *error) {
  const json_t *folders = json_object_get(finding, "folders");
  bool ok = true;
  for (size_t i = 0; ok && i < json_array_size(folders); i++) {
    nf_known forms = {0};
    char *path = nf_sprintf("%s/known.json", json_string_value(json_array_get(folders, i)));
    ok = nf_known_load(&forms, path, error) &&
         (forms.count || json_is_true(json_object_get(finding, "minimized")) ||
          nf_bad_input(error, "%s is too large to accept; `nanfuzz minimize` shrinks it",
                       nf_text_at(finding, "case")));
    for (int k = 0; ok && k < forms.count; k++)
      ok = nf_bit_count(forms.entries[k].ops) + nf_bit_count(forms.entries[k].dtypes) != breadth ||
           (b->run->options.cases_only ? add_case(b, &forms.entries[k], error)
                                       : add_entry(b, &forms.entries[k], finding, error));
    nf_known_free(&forms);
    free(path);
  }
  return ok;
}

// Drops a target's charts (finding/chart.h) after a regression, which has made them wrong.
static void drop_charts(baseline *b, const json_t *finding) {
  const json_t *entries = json_object_get(b->file, "findings");
  for (size_t i = 0; i < json_array_size(entries); i++) {
    json_t *entry = json_array_get(entries, i);
    if (nf_ends_with(nf_text_at(finding, "target"), nf_text_at(entry, "target")) &&
        json_object_del(entry, "chart") == 0)
      b->is_changed = true;
  }
}

// Whether minimizing this finding was cut short, and another of its kind has been minimized since.
static bool is_minimized_elsewhere(const nf_merged *merged, const json_t *finding) {
  for (size_t i = 0; i < json_array_size(merged->findings) &&
                     json_is_false(json_object_get(finding, "minimized"));
       i++) {
    const json_t *other = json_array_get(merged->findings, i);
    if (json_is_true(json_object_get(other, "minimized")) &&
        !json_array_size(json_object_get(finding, "inputs")) &&
        json_equal(json_object_get(other, "target"), json_object_get(finding, "target")) &&
        json_equal(json_object_get(other, "kind"), json_object_get(finding, "kind")))
      return true;
  }
  return false;
}

// Whether the finding's target was last run under another contract.
static bool is_superseded(const nf_merged *merged, const json_t *finding) {
  const char *contract = NULL;
  for (size_t i = 0; i < json_array_size(merged->runs); i++) {
    const json_t *targets = json_object_get(json_array_get(merged->runs, i), "targets");
    for (size_t k = 0; k < json_array_size(targets); k++)
      if (nf_belongs_to(finding, json_array_get(targets, k)))
        contract = nf_text_at(json_array_get(targets, k), "contract");
  }
  return contract && strcmp(contract, nf_text_at(finding, "contract")) != 0;
}

// With --cases-only, a case is worth keeping as a test even after its fault is fixed.
static bool is_to_accept(const nf_options *o, const nf_merged *merged, const json_t *finding) {
  return !json_is_true(json_object_get(finding, "known")) &&
         (o->cases_only || !json_object_get(finding, "stale")) && !is_superseded(merged, finding) &&
         !is_minimized_elsewhere(merged, finding);
}

bool nf_command_accept(nf_invocation *run) {
  const nf_options *o = &run->options;
  nf_error *error = &run->error;
  if (o->known.count > 1)
    return nf_bad_input(error, "accept adds to one --known file");
  if (!o->known.count && !o->corpus && !nf_project_load(&run->project, error))
    return false;
  const char *known = o->known.count ? o->known.items[0] : nf_project_known(&run->project);
  baseline b = {run,
                o->corpus ? nf_strdup(o->corpus)
                : known   ? nf_folder_of(known)
                          : nf_strdup("corpus"),
                .added = json_array()};
  b.path = known ? nf_strdup(known) : nf_sprintf("%s/known.json", b.corpus);
  nf_merged merged = {0};
  const bool exists = nf_is_file(b.path);
  bool ok = nf_merged_add(&merged, o->operands.items[0], error) &&
            (json_array_size(merged.runs) || json_array_size(merged.findings) ||
             nf_cannot_test(error, "there is no run or finding in %s", o->operands.items[0])) &&
            (!json_array_size(merged.problems) ||
             nf_bad_input(error, "%s", json_string_value(json_array_get(merged.problems, 0)))) &&
            (!exists || nf_known_load(&b.known, b.path, error)) &&
            (b.file = exists ? nf_json_load(b.path, error) : nf_known_to_json(&b.known));
  for (size_t i = 0; ok && i < json_array_size(merged.findings); i++) {
    const json_t *finding = json_array_get(merged.findings, i);
    if (!o->cases_only && is_to_accept(o, &merged, finding) &&
        json_is_true(json_object_get(finding, "regression")))
      drop_charts(&b, finding);
  }
  for (size_t i = 0; ok && i < json_array_size(merged.findings); i++) {
    const json_t *finding = json_array_get(merged.findings, i);
    if (is_to_accept(o, &merged, finding))
      // The broadest entries first, since they make narrower ones needless.
      for (int breadth = nf_op_count + NF_DTYPE_COUNT; ok && breadth >= 2; breadth--)
        ok = add_finding(&b, finding, breadth, error);
  }
  if (ok && b.is_changed) {
    char *text = nf_json_print(b.file);
    ok = nf_write_path(b.path, text, error);
    free(text);
  }
  if (ok) {
    nf_invocation_say(run, "%zu added to %s\n", json_array_size(b.added),
                      o->cases_only ? b.corpus : b.path);
    nf_invocation_print(run,
                        json_pack("{sosO}", "known", nf_json_string(b.path), "added", b.added));
  }
  nf_merged_free(&merged);
  nf_known_free(&b.known);
  json_decref(b.file);
  json_decref(b.added);
  free(b.corpus);
  free(b.path);
  return ok;
}
