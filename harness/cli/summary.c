// How a run ends: what was covered and skipped, the files, and the exit status.
#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/case/notation.h"
#include "harness/cli/invocation.h"
#include "harness/finding/folder.h"
#include "harness/finding/source_line.h"
#include "harness/report/finding_files.h"
#include "harness/report/finding_text.h"
#include "harness/report/junit.h"
#include "harness/report/sarif.h"

#include <inttypes.h>

static void print_untested(FILE *out, const nf_target_desc *target, const nf_tally *t) {
  json_t *untested = nf_untested(target, t), *each;
  const char *key, *before = "  untested  ";
  json_object_foreach(untested, key, each) {
    for (size_t i = 0; i < json_array_size(each); i++)
      fprintf(out, "%s%s", i ? "," : before, json_string_value(json_array_get(each, i)));
    if (json_is_true(each))
      fprintf(out, "%sNaN", before);
    if (json_is_integer(each))
      fprintf(out, "%s%.*s over %lld", before, (int)strcspn(key, "_"), key,
              (long long)json_integer_value(each));
    before = json_array_size(each) || json_is_true(each) || json_is_integer(each) ? "; " : before;
  }
  fputs(*before == ';' ? "\n" : "", out);
  json_decref(untested);
}

// Most variants of a finding turn up after it was first printed, so they are listed at the end.
static void print_forms(FILE *out, const nf_findings *findings) {
  for (int i = 0; i < findings->count; i++) {
    const nf_finding *f = findings->items[i];
    char *text = f->known || f->forms.count < 2 ? NULL : nf_finding_forms(f, 4);
    if (text)
      fprintf(out, "%s also stands for:\n%s", f->id, text);
    free(text);
  }
}

static void print_signature_covered(FILE *out, const nf_signature *s, const nf_tally *t) {
  const int main = nf_main_size(s);
  fputs("  covered   ", out);
  if (nf_first_of_type_t(s)) {
    nf_set_print(out, &nf_dtype_words, t->dtypes);
    fputs("; ", out);
  }
  if (main < 0)
    fputs("its one shape\n", out);
  else
    fprintf(out, "%s up to %" PRId64 "; the other sizes' product up to %" PRId64 "\n",
            s->params[main].name, t->longest, t->most_rows);
}

static void print_target(FILE *out, const nf_target_desc *target,
                         const nf_campaign_result *result) {
  const nf_tally *t = &result->tally;
  const nf_op first = target->setup.limits.ops ? nf_first_bit(target->setup.limits.ops) : 0;
  const char *unit = nf_is_arithmetic(first) ? "output" : "slice";
  nf_put_line(out, target->name);
  fprintf(out, " on %s: %" PRId64 " %s%s judged in %" PRId64 " case%s\n", target->device, t->judged,
          unit, t->judged == 1 ? "" : "s", t->cases, t->cases == 1 ? "" : "s");
  if (t->judged && first == nf_kernel_op) {
    print_signature_covered(out, &target->setup.limits.signature, t);
  } else if (t->judged) {
    fputs("  covered   ", out);
    nf_set_print(out, &nf_op_words, t->ops);
    fputs("; ", out);
    nf_set_print(out, &nf_dtype_words, t->dtypes);
    fputs(t->layouts ? "; " : "; contiguous rows", out);
    nf_set_print(out, &nf_layout_words, t->layouts);
    fprintf(out, "\n            lengths up to %" PRId64 ", rows up to %" PRId64 "\n", t->longest,
            t->most_rows);
  }
  if (result->launch_shapes)
    fprintf(out, "            %d launch shape%s, %d threshold%s between them\n",
            result->launch_shapes, result->launch_shapes == 1 ? "" : "s", result->thresholds,
            result->thresholds == 1 ? "" : "s");
  else if (t->judged && result->is_of_search && nf_is_cuda(target->setup.worker.device))
    fputs("            launch shapes not seen: CUPTI is missing, in use or turned off\n", out);
  if (result->reused > t->cases / 2)
    fputs("            a new shape is slow here, so each had many sets of values\n", out);
  if (t->on_device)
    fprintf(out,
            "            %" PRId64 " of the slices were judged on the device, and %" PRId64
            " of those again on the CPU\n",
            t->on_device, t->on_both);
  print_untested(out, target, t);
  for (int i = 0; i < NF_COUNT(t->skips) && t->skips[i].slices; i++)
    fprintf(out, "  %-9s %" PRId64 " %s%s: %s\n", i ? "" : "skipped", t->skips[i].slices, unit,
            t->skips[i].slices == 1 ? "" : "s", t->skips[i].reason);
  if (result->avoided)
    fprintf(out, "  avoided   %" PRId64 " cases like those that crash or hang it\n",
            result->avoided);
  if (result->unexamined)
    fprintf(out, "  left      %d more failures of the kinds above, not minimized\n",
            result->unexamined);
}

// The error that ended the run, and each target that was not tested, a line each.
static char *all_errors(const nf_invocation *run) {
  if (run->error.status)
    return nf_strdup(run->error.text);
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (int i = 0; i < run->catalog.count; i++)
    if (nf_why_not_tested(run, i))
      fprintf(out, "%scould not %s %s: %s", ftell(out) ? "\n" : "",
              run->options.command == NF_PROVE ? "prove" : "test", run->catalog.items[i]->name,
              nf_why_not_tested(run, i));
  return nf_text_close(&text);
}

// Where to show a finding that has no line. A bundled target has no file of the user's.
static const char *file_of(const nf_target_desc *t) {
  const char *own = t->path                            ? t->path
                    : t->sides[0] && t->sides[0]->path ? t->sides[0]->path
                    : t->sides[1]                      ? t->sides[1]->path
                                                       : NULL;
  return own ? own : nf_is_file(NF_PROJECT_FILE) ? NF_PROJECT_FILE : t->name;
}

static json_t *texts_of(const nf_invocation *run) {
  json_t *texts = json_object();
  for (int i = 0; i < run->findings.count; i++) {
    const nf_finding *f = run->findings.items[i];
    char *text = nf_finding_text(f), *command = nf_finding_log_command(f, &run->options.asked),
         *both = nf_sprintf("%s%s", text, command);
    json_t *own =
        json_pack("{sosbso}", "text", nf_json_string(both), "fails",
                  nf_finding_fails(&run->findings, f), "file", nf_json_string(file_of(f->target)));
    nf_normalize_place(own, false);
    json_object_set_new(texts, f->id, own);
    free(text);
    free(command);
    free(both);
  }
  return texts;
}

// Takes over `text`.
static void write_for_ci(const char *path, char *text, nf_error *error) {
  nf_write_path(path, text, error);
  free(text);
}

// Each file is tried, whatever became of the others. The first error is the one to report.
static void write_files(nf_invocation *run, const json_t *result) {
  const nf_options *o = &run->options;
  nf_error *later = nf_alloc(sizeof *later);
  nf_findings_rewrite(&run->findings, run->error.status ? later : &run->error);
  if (run->results && (run->is_search || o->command == NF_CONFORM || o->command == NF_PROVE)) {
    nf_json_write(o->out, "run.json", json_deep_copy(result),
                  run->error.status ? later : &run->error);
    nf_journal_close(run, run->error.status ? later : &run->error);
  }
  json_t *texts = run->tests && (o->junit || o->sarif) ? texts_of(run) : NULL;
  if (texts && o->junit)
    write_for_ci(o->junit, nf_junit(result, run->tests, texts),
                 run->error.status ? later : &run->error);
  if (texts && o->sarif)
    write_for_ci(o->sarif, nf_sarif(result, texts), run->error.status ? later : &run->error);
  json_decref(texts);
  free(later);
}

static void warn_of_other_contract(FILE *out, const nf_invocation *run) {
  const nf_known *known = &run->findings.known;
  for (int i = 0; i < run->catalog.count; i++) {
    const nf_target_desc *t = run->catalog.items[i];
    const nf_known_entry *e = known->entries;
    while (e && e < known->entries + known->count &&
           (!*e->contract || !nf_ends_with(t->name, e->target)))
      e++;
    if (!e || e == known->entries + known->count || !nf_findings_new(&run->findings, t) ||
        nf_known_has_any(known, t, false) || strcasecmp(e->contract, t->setup.contract.name) == 0)
      continue;
    char *line =
        nf_sprintf("what is known of %s is for the contract \"%s\", and this run's is \"%s\"",
                   t->name, e->contract, t->setup.contract.name);
    nf_put_line(out, line);
    fputc('\n', out);
    free(line);
  }
}

static void print_ending(const nf_invocation *run) {
  FILE *out = run->text;
  const nf_findings *findings = &run->findings;
  int known = 0;
  bool tested = false;
  print_forms(out, findings);
  warn_of_other_contract(out, run);
  for (int i = 0; run->results && run->options.command != NF_PROVE && i < run->catalog.count; i++) {
    if (run->results[i].tally.cases)
      print_target(out, run->catalog.items[i], &run->results[i]);
    nf_print_comparisons(out, run, i);
    tested |= nf_was_tested(run, i);
  }
  for (size_t i = 0; i < json_array_size(findings->stale); i++) {
    const json_t *s = json_array_get(findings->stale, i);
    char *line = nf_sprintf("no longer fails: the %s %s of %s (%s%s)",
                            *nf_text_at(s, "id") ? "earlier" : "known", nf_text_at(s, "kind"),
                            nf_text_at(s, "target"), nf_text_at(s, "id"), nf_text_at(s, "reason"));
    nf_put_line(out, line);
    fputc('\n', out);
    free(line);
  }
  for (int i = 0; i < findings->count; i++)
    known += findings->items[i]->known != NULL;
  fputs(nf_interrupted() ? "interrupted before its end\n" : "", out);
  const int fresh = findings->count - known, passing = fresh - nf_findings_new(findings, NULL);
  if (findings->count)
    fprintf(out, "%d new finding%s and %d known, in %s/findings\n", fresh, fresh == 1 ? "" : "s",
            known, run->options.out);
  else if (tested)
    fputs("no findings\n", out);
  if (passing)
    fprintf(out, "%d of the new ones pass, as hazards under --fail-on violation\n", passing);
  if (run->journal.id[0] && !run->error.status)
    fprintf(out, "report: %s/report.html\n", run->options.out);
}

nf_exit nf_invocation_finish(nf_invocation *run) {
  char *errors = all_errors(run);
  json_t *result = nf_invocation_to_json(run, errors);
  write_files(run, result);
  if (run->error.status) {
    free(errors);
    errors = all_errors(run);
    json_object_set_new(result, "error", nf_json_string(errors));
  }
  if (run->options.command != NF_PROBE && run->options.command != NF_BENCH)
    print_ending(run);
  fflush(run->text);
  if (*errors)
    fprintf(stderr, "nanfuzz: %s\n", errors);
  nf_invocation_print(run, result);
  const nf_exit status = run->error.status == NF_EXIT_BAD_INPUT  ? NF_EXIT_BAD_INPUT
                         : nf_findings_new(&run->findings, NULL) ? NF_EXIT_FINDINGS
                         : *errors                               ? NF_EXIT_CANNOT_TEST
                                                                 : NF_EXIT_CLEAN;
  free(errors);
  return status;
}
