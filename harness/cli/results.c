// What a run tested and found, as JSON.
#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/case/notation.h"
#include "harness/cli/invocation.h"
#include "harness/report/finding_json.h"

#include <inttypes.h>
#include <math.h>

// A search whose every call ends in a known crash has tested nothing; a replay of that crash has.
bool nf_was_tested(const nf_invocation *run, int i) {
  bool failed = false;
  for (int k = 0; k < run->findings.count; k++)
    failed |= run->findings.items[k]->target == run->catalog.items[i] &&
              (!run->findings.items[k]->known || run->findings.items[k]->inputs.count);
  return failed || run->results[i].tally.judged > 0;
}

// Whether the main size, which stands for the length, or else any other, can grow. A signature's
// dims may all be numbers, or scalars with ranges of their own.
static bool has_free_size(const nf_limits *limits, bool is_main) {
  const nf_signature *s = &limits->signature;
  bool has = limits->ops != nf_bit(nf_kernel_op);
  for (int i = 0; !has && i < s->param_count; i++)
    has = s->params[i].is_dim && !s->params[i].is_scalar && (i == nf_main_size(s)) == is_main;
  return has;
}

// Whether only trivial slices were judged. A replay or a --filter is free to choose just those.
static bool compared_nothing(const nf_invocation *run, int i) {
  const nf_target_desc *target = run->catalog.items[i];
  const nf_limits *limits = &target->setup.limits;
  const int64_t room = limits->max_bytes / nf_max(limits->rows.min, 1) /
                       nf_formats[nf_first_bit(limits->dtypes)].size;
  const nf_tally *t = &run->results[i].tally;
  // A signature's other dims may be long, however short its main size is.
  const bool has_other_dims =
      limits->signature.id && t->elements > t->cases * limits->signature.tensor_count;
  return (run->is_search || (run->options.command == NF_CONFORM && !run->options.filter)) &&
         t->longest < 2 && !has_other_dims && has_free_size(limits, true) &&
         nf_range_clamp(limits->length, room) >= 2 &&
         !nf_findings_new(&run->findings, run->options.stop_on_first ? NULL : target);
}

// Whether the reference left nearly every output open. A few cases are free to be like that.
static bool judged_too_few(const nf_invocation *run, int i) {
  enum { FEWEST_CASES = 20, ONE_IN = 20 };
  const nf_tally *t = &run->results[i].tally;
  return (run->is_search || run->options.command == NF_CONFORM) && t->cases >= FEWEST_CASES &&
         t->shares_open > ONE_IN * t->shares_judged && !nf_findings_new(&run->findings, NULL);
}

// The text lasts until the next call.
static const char *why_nothing_was_judged(const nf_tally *t) {
  static char text[256];
  int most = 0;
  for (int k = 1; k < NF_COUNT(t->skips); k++)
    most = t->skips[k].slices > t->skips[most].slices ? k : most;
  snprintf(text, sizeof text, "no slice was judged%s%s", t->skips[most].slices ? ": " : "",
           t->skips[most].reason);
  return text;
}

// Replayed cases, and filtered tests, need only suit one of the targets that a name stands for.
const char *nf_why_not_tested(const nf_invocation *run, int i) {
  const nf_target_desc *target = run->catalog.items[i];
  if (target->unavailable || run->options.command == NF_PROVE)
    return target->unavailable;
  bool tested = nf_was_tested(run, i) ||
                (run->options.stop_on_first && nf_findings_new(&run->findings, NULL));
  for (int k = 0; k < run->catalog.count &&
                  (run->options.command == NF_REPLAY || run->options.command == NF_MINIMIZE ||
                   run->options.command == NF_EXPLAIN || run->options.filter);
       k++)
    tested |= run->catalog.items[k]->group == target->group && nf_was_tested(run, k);
  return !tested ? why_nothing_was_judged(&run->results[i].tally)
         : judged_too_few(run, i)
             ? "nearly all of its outputs went unjudged, for the reasons under `skipped`; narrow "
               "the inputs' domains, or give a --prepare"
         : compared_nothing(run, i)
             ? "no slice of two elements or more was judged, so none was ever "
               "compared; --length 1 asks for just that"
             : NULL;
}

json_t *nf_untested(const nf_target_desc *target, const nf_tally *t) {
  const nf_limits *limits = &target->setup.limits;
  const int64_t room = limits->ops ? nf_max_elements(limits, nf_first_bit(limits->ops),
                                                     (nf_dtype)nf_first_bit(limits->dtypes))
                                   : 0;
  const int64_t longest = nf_range_clamp(limits->length, room / nf_max(limits->rows.min, 1));
  const int64_t most_rows =
      nf_range_clamp(limits->rows, nf_min(room / nf_max(limits->length.min, 1),
                                          nf_most_slices(limits->max_bytes)));
  unsigned layouts = 0; // a call with named sizes has those of its signature instead
  for (nf_op op = 0; op < nf_op_count; op++)
    layouts |= limits->ops & nf_bit(op) && !nf_has_named_sizes(op) ? limits->takes : 0;
  return json_pack(
      "{sososo sb soso}", "ops", nf_set_to_json(&nf_op_words, limits->ops & ~t->ops), "dtypes",
      nf_set_to_json(&nf_dtype_words, limits->dtypes & ~t->dtypes), "layouts",
      nf_set_to_json(&nf_layout_words, layouts & ~t->layouts), "nan",
      !t->has_nan && limits->dtypes & NF_FLOATS, "lengths_over",
      t->longest < longest && has_free_size(limits, true) ? json_integer(t->longest) : json_null(),
      "rows_over",
      t->most_rows < most_rows && has_free_size(limits, false) ? json_integer(t->most_rows)
                                                               : json_null());
}

static json_t *target_to_json(const nf_invocation *run, int i) {
  const nf_target_desc *target = run->catalog.items[i];
  const nf_tally *t = &run->results[i].tally;
  const char *error = nf_why_not_tested(run, i);
  json_t *skips = json_object();
  for (int k = 0; k < NF_COUNT(t->skips) && t->skips[k].slices; k++)
    json_object_set_new(skips, t->skips[k].reason, json_integer(t->skips[k].slices));
  json_t *object = json_pack(
      "{so so so so sI sI sI so so si sf sI sI sI s{si si so so so sI sI}}", "name",
      nf_json_string(target->name), "device", nf_json_string(target->device ? target->device : ""),
      "versions", nf_json_string(target->version ? target->version : ""), "contract",
      nf_json_string(target->setup.contract.name), "cases", (json_int_t)t->cases, "judged",
      (json_int_t)t->judged, "skipped", (json_int_t)t->skipped, "skips", skips, "error",
      error ? nf_json_string(error) : json_null(), "unexamined", run->results[i].unexamined,
      "seconds", round(run->results[i].seconds * 1e3) / 1e3, "imported",
      (json_int_t)run->results[i].imported, "reused", (json_int_t)run->results[i].reused, "avoided",
      (json_int_t)run->results[i].avoided, "covered", "launch_shapes",
      run->results[i].launch_shapes, "thresholds", run->results[i].thresholds, "ops",
      nf_set_to_json(&nf_op_words, t->ops), "dtypes", nf_set_to_json(&nf_dtype_words, t->dtypes),
      "layouts", nf_set_to_json(&nf_layout_words, t->layouts), "length", (json_int_t)t->longest,
      "rows", (json_int_t)t->most_rows);
  json_object_set_new(object, "elements", json_integer(t->elements));
  json_object_set_new(object, "judged_on_device", json_integer(t->on_device));
  json_object_set_new(object, "judged_on_both", json_integer(t->on_both));
  json_object_set_new(object, "comparisons", nf_comparisons_to_json(run, i));
  json_object_set_new(object, "untested",
                      target->unavailable && !t->cases ? json_null() : nf_untested(target, t));
  return object;
}

json_t *nf_invocation_to_json(const nf_invocation *run, const char *error) {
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
  json_object_set_new(object, "interrupted", json_boolean(nf_interrupted()));
  json_object_set(object, "stale", run->findings.stale);
  json_object_update(object, run->extra);
  if (run->is_search && run->results)
    json_object_set_new(object, "seed", json_integer(run->options.seed));
  return object;
}
