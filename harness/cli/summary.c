// How a run ends: what was covered and skipped, the JSON object, and the exit status.
#include "harness/base/files.h"
#include "harness/case/notation.h"
#include "harness/cli/invocation.h"
#include "harness/findings/report.h"

#include <inttypes.h>
#include <math.h>

// In the order of NF_TAKES_*.
static const char *layout_name(int member) {
  static const char *const names[] = {"any-axis",  "axis-sets", "strided", "reversed",
                                      "broadcast", "unaligned", "empty"};
  return names[member];
}
static const nf_vocabulary layout_words = {layout_name, NULL};

static bool was_tested(const nf_invocation *run, int i) {
  bool failed = false;
  for (int k = 0; k < run->findings.count; k++)
    failed |=
        run->findings.items[k]->target == &run->catalog.items[i] && !run->findings.items[k]->known;
  return failed || run->results[i].tally.judged > 0;
}

// Why the target counts as not tested, or NULL. Replayed cases need only suit one of the targets
// that a name stands for.
static const char *shortfall(const nf_invocation *run, int i) {
  const nf_testee *target = &run->catalog.items[i];
  if (target->unavailable)
    return target->unavailable;
  bool tested =
      was_tested(run, i) || (run->options.stop_on_first && nf_findings_new(&run->findings, NULL));
  for (int k = 0; k < run->catalog.count && run->options.command != NF_FUZZ; k++)
    tested |= run->catalog.items[k].group == target->group && was_tested(run, k);
  return tested ? NULL : "no slice was judged";
}

// What the target takes, and the run did not get to.
static void print_gaps(FILE *out, const nf_limits *limits, const nf_tally *t) {
  const struct {
    const nf_vocabulary *words;
    unsigned set;
  } gaps[] = {{&nf_op_words, limits->ops & ~t->ops},
              {&nf_dtype_words, limits->dtypes & ~t->dtypes},
              {&layout_words, limits->takes & ~t->layouts & ((NF_TAKES_EMPTY << 1) - 1)}};
  bool any = false;
  for (int i = 0; i < NF_COUNT(gaps); i++) {
    fputs(!gaps[i].set ? "" : any ? "; " : "  untested  ", out);
    nf_set_print(out, gaps[i].words, gaps[i].set);
    any |= gaps[i].set != 0;
  }
  fputs(any ? "\n" : "", out);
}

static void print_target(FILE *out, const nf_testee *target, const nf_campaign_result *result) {
  const nf_tally *t = &result->tally;
  nf_put_line(out, target->name);
  fprintf(out, " on %s: %" PRId64 " slice%s judged in %" PRId64 " case%s\n", target->device,
          t->judged, t->judged == 1 ? "" : "s", t->cases, t->cases == 1 ? "" : "s");
  if (t->judged) {
    fputs("  covered   ", out);
    nf_set_print(out, &nf_op_words, t->ops);
    fputs("; ", out);
    nf_set_print(out, &nf_dtype_words, t->dtypes);
    fputs(t->layouts ? "; " : "; contiguous rows", out);
    nf_set_print(out, &layout_words, t->layouts);
    fprintf(out, "\n            lengths up to %" PRId64 ", rows up to %" PRId64 "\n", t->longest,
            t->most_rows);
  }
  if (result->launch_shapes)
    fprintf(out, "            %d launch shape%s, %d threshold%s between them\n",
            result->launch_shapes, result->launch_shapes == 1 ? "" : "s", result->thresholds,
            result->thresholds == 1 ? "" : "s");
  else if (t->judged && result->seconds > 0 && target->subject.setup.device != NF_CPU)
    fputs("            launch shapes not seen: CUPTI is missing, in use or turned off\n", out);
  if (result->reused > t->cases / 2)
    fputs("            a new shape is slow here, so each had many sets of values\n", out);
  if (result->seconds > 0)
    print_gaps(out, &target->subject.limits, t);
  for (int i = 0; i < NF_COUNT(t->skips) && t->skips[i].slices; i++)
    fprintf(out, "  %-9s %" PRId64 " slice%s: %s\n", i ? "" : "skipped", t->skips[i].slices,
            t->skips[i].slices == 1 ? "" : "s", t->skips[i].reason);
  if (result->unexamined)
    fprintf(out, "  left      %d more failures of the kinds above, not minimized\n",
            result->unexamined);
}

static json_t *target_to_json(const nf_invocation *run, int i) {
  const nf_testee *target = &run->catalog.items[i];
  const nf_tally *t = &run->results[i].tally;
  const char *error = shortfall(run, i);
  json_t *skips = json_object();
  for (int k = 0; k < NF_COUNT(t->skips) && t->skips[k].slices; k++)
    json_object_set_new(skips, t->skips[k].reason, json_integer(t->skips[k].slices));
  return json_pack(
      "{so so sI sI sI so so si sf sI sI s{si si so so so sI sI}}", "name",
      nf_json_string(target->name), "device", nf_json_string(target->device ? target->device : ""),
      "cases", (json_int_t)t->cases, "judged", (json_int_t)t->judged, "skipped",
      (json_int_t)t->skipped, "skips", skips, "error", error ? nf_json_string(error) : json_null(),
      "unexamined", run->results[i].unexamined, "seconds",
      round(run->results[i].seconds * 1e3) / 1e3, "imported", (json_int_t)run->results[i].imported,
      "reused", (json_int_t)run->results[i].reused, "covered", "launch_shapes",
      run->results[i].launch_shapes, "thresholds", run->results[i].thresholds, "ops",
      nf_set_to_json(&nf_op_words, t->ops), "dtypes", nf_set_to_json(&nf_dtype_words, t->dtypes),
      "layouts", nf_set_to_json(&layout_words, t->layouts), "length", (json_int_t)t->longest,
      "rows", (json_int_t)t->most_rows);
}

static char *to_json(const nf_invocation *run, const char *error) {
  json_t *targets = json_array(), *findings = json_array();
  nf_tally total = {0};
  for (int i = 0; run->results && i < run->catalog.count; i++) {
    json_array_append_new(targets, target_to_json(run, i));
    nf_tally_add(&total, &run->results[i].tally);
  }
  for (int i = 0; i < run->findings.count; i++)
    json_array_append_new(findings, nf_finding_to_json(run->findings.items[i]));
  json_t *object = json_pack(
      "{si so sI sI sf so so}", "format", 1, "error", *error ? nf_json_string(error) : json_null(),
      "cases", (json_int_t)total.cases, "slices", (json_int_t)total.judged, "seconds",
      round((nf_now() - run->start) * 1e3) / 1e3, "targets", targets, "findings", findings);
  if (run->options.command == NF_FUZZ && run->results)
    json_object_set_new(object, "seed", json_integer(run->options.seed));
  char *text = nf_json_print(object);
  json_decref(object);
  return text;
}

// The error that ended the run, and each target that was not tested, a line each.
static char *all_errors(const nf_invocation *run) {
  if (run->error.status)
    return nf_strdup(run->error.text);
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (int i = 0; i < run->catalog.count; i++)
    if (shortfall(run, i))
      fprintf(out, "%scould not test %s: %s", ftell(out) ? "\n" : "", run->catalog.items[i].name,
              shortfall(run, i));
  return nf_text_close(&text);
}

nf_exit nf_invocation_finish(nf_invocation *run) {
  const nf_options *o = &run->options;
  const int fresh = nf_findings_new(&run->findings, NULL), known = run->findings.count - fresh;
  if (!run->error.status)
    nf_findings_rewrite(&run->findings, &run->error);
  char *errors = all_errors(run), *json = to_json(run, errors);
  if (!run->error.status && o->command == NF_FUZZ &&
      !nf_write_file(o->out, "run.json", json, &run->error)) {
    free(errors);
    free(json);
    errors = all_errors(run);
    json = to_json(run, errors);
  }

  bool tested = false;
  for (int i = 0; run->results && i < run->catalog.count; i++) {
    if (run->results[i].tally.cases)
      print_target(run->text, &run->catalog.items[i], &run->results[i]);
    tested |= was_tested(run, i);
  }
  if (run->findings.count)
    fprintf(run->text, "%d new finding%s and %d known, in %s/findings\n", fresh,
            fresh == 1 ? "" : "s", known, o->out);
  else if (tested)
    fputs("no findings\n", run->text);
  fflush(run->text);
  if (*errors)
    fprintf(stderr, "nanfuzz: %s\n", errors);
  if (o->json)
    fputs(json, stdout);
  nf_exit status = run->error.status == NF_EXIT_BAD_INPUT ? NF_EXIT_BAD_INPUT
                   : fresh                                ? NF_EXIT_FINDINGS
                   : *errors                              ? NF_EXIT_CANNOT_TEST
                                                          : NF_EXIT_CLEAN;
  free(errors);
  free(json);
  return status;
}
