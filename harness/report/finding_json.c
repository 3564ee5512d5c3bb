#include "harness/report/finding_json.h"

#include "harness/case/notation.h"
#include "harness/search/failure_text.h"

#include <math.h>

// Takes over `text`.
static void set_text(json_t *object, const char *key, char *text) {
  json_object_set_new(object, key, *text ? nf_json_string(text) : json_null());
  free(text);
}

json_t *nf_finding_to_json(const nf_finding *f) {
  const nf_witness *w = &f->witness;
  const nf_input *input = nf_case_input(&w->c);
  const nf_view view = nf_first_part(&input->spec) && input->extras
                           ? input->extras->spec.view
                           : nf_shown_view(input->spec.op, input->spec.view);
  json_t *inputs = json_array();
  for (int i = 0; i < f->inputs.count; i++)
    json_array_append_new(inputs, nf_json_string(f->inputs.items[i]));
  json_t *object = json_pack(
      "{si ss so so ss ss so ss ss sb so sf sb so so s{sisi} so}", "format", 1, "id", f->id,
      "target", nf_json_string(f->target->name), "device", nf_json_string(f->target->device), "op",
      nf_op_name(f->traits.op), "dtype", nf_formats[f->traits.dtype].name, "contract",
      nf_json_string(f->target->setup.contract.name), "severity", nf_severity(w->failure.verdict),
      "kind", nf_kinds[w->failure.verdict.kind].name, "known", f->known != NULL, "shape",
      nf_json_integers(view.shape, view.rank), "seconds", round(f->seconds * 1e4) / 1e4,
      "minimized", w->is_minimal, "ops", nf_set_to_json(&nf_op_words, f->ops), "dtypes",
      nf_set_to_json(&nf_dtype_words, f->dtypes), "rate", "failures", f->rate.failures, "runs",
      f->rate.runs, "inputs", inputs);
  if (f->target->sides[0])
    json_object_set_new(object, "reference", json_string(nf_reference_side(&w->failure)));
  json_object_set_new(object, "kinds", nf_set_to_json(&nf_kind_words, f->kinds));
  json_t *forms = json_array();
  for (int i = 1; i < f->forms.count; i++) {
    char *form = nf_describe_entry(&f->forms.entries[i]);
    json_array_append_new(forms, nf_json_string(form));
    free(form);
  }
  json_object_set_new(object, "also", forms);
  json_object_set_new(object, "regression", json_boolean(w->is_regression));
  nf_words needs = {0};
  nf_add_needs(w, &needs);
  json_object_update_new(object, json_pack("{ss?s[]}", "output", nf_output_name(w), "needs"));
  for (int i = 0; i < needs.count; i++)
    json_array_append_new(json_object_get(object, "needs"), json_string(needs.items[i]));
  nf_words_free(&needs);
  set_text(object, "input", nf_describe_input(input, w->failure.slice));
  set_text(object, "expected", nf_describe_expected(w, &f->target->setup.contract));
  set_text(object, "got", nf_describe_got(w));
  json_t *where = f->where ? json_copy(f->where) : json_null();
  json_object_del(where, "path");
  json_object_set_new(object, "where", where);
  set_text(object, "boundary", nf_strdup(w->boundary));
  set_text(object, "versions", nf_strdup(f->target->version));
  set_text(object, "case", nf_sprintf("%s/case.json", f->folder));
  set_text(object, "repro", f->repro ? nf_sprintf("%s/%s", f->folder, f->repro) : nf_strdup(""));
  return object;
}

json_t *nf_finding_record(const nf_finding *f) {
  const nf_failure *failure = &f->witness.failure;
  const int base = f->target->setup.contract.index_base;
  json_t *object = nf_finding_to_json(f);
  json_object_set_new(object, "fault", nf_fault_to_json(f->fault));
  json_object_set(object, "map", f->map);                             // nothing, if there is none
  json_object_set(object, "path", json_object_get(f->where, "path")); // likewise
  json_object_set_new(object, "slice", json_integer(failure->slice));
  // For max, argmax and their kin these are indices, maybe out of range; otherwise positions in x.
  const bool is_basic = f->traits.op < NF_BASIC_COUNT;
  if (failure->slice >= 0 && !nf_is_arithmetic(f->traits.op) &&
      (failure->expected.has_index || !is_basic))
    json_object_set_new(object, "expected_at",
                        json_integer(is_basic ? failure->expected.index - base : failure->winner));
  if (failure->slice >= 0 && failure->verdict.kind != NF_UNWRITTEN_OUTPUT &&
      (is_basic ? failure->outputs & NF_INDEX_OUTPUT : failure->origin >= 0))
    json_object_set_new(object, "got_at",
                        json_integer(is_basic ? nf_max(failure->got.index, INT64_MIN + 1) - base
                                              : failure->origin));
  if (f->known)
    json_object_set_new(object, "reason", nf_json_string(f->known->reason));
  return object;
}
