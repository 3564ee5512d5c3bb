#include "harness/report/merge.h"

#include "harness/base/files.h"
#include "harness/case/notation.h"
#include "harness/finding/identity.h"

#include <string.h>

static bool agree(const json_t *a, const json_t *b, const char *key) {
  return json_object_get(a, key) == json_object_get(b, key) ||
         json_equal(json_object_get(a, key), json_object_get(b, key));
}

static bool has_member(const json_t *list, const json_t *member) {
  for (size_t i = 0; i < json_array_size(list); i++)
    if (json_equal(json_array_get(list, i), member))
      return true;
  return false;
}

static bool is_minimized(const json_t *f) { return json_is_true(json_object_get(f, "minimized")); }

static bool is_flaky(const json_t *f) {
  const json_t *rate = json_object_get(f, "rate");
  return nf_integer_at(rate, "failures") < nf_integer_at(rate, "runs");
}

// Rebuilds what finding/identity.h compares from a finding.json, so that findings of different runs
// merge by the same rules as those of one.
static nf_fault fault_in(const json_t *f) {
  nf_fault fault = nf_fault_from_json(json_object_get(f, "fault"));
  nf_error ignored;
  int kind = 0;
  nf_kind_words.parse(nf_text_at(f, "kind"), &kind, &ignored);
  fault.reported = (nf_verdict){(nf_kind)kind, strcmp(nf_text_at(f, "severity"), "hazard") == 0};
  fault.is_minimal = is_minimized(f);
  fault.is_flaky = is_flaky(f);
  fault.is_regression = json_is_true(json_object_get(f, "regression"));
  return fault;
}

static bool is_same(const json_t *a, const json_t *b) {
  static const char *const keys[] = {"target", "device", "contract", "known", "reason", "stale"};
  for (int i = 0; i < NF_COUNT(keys); i++)
    if (!agree(a, b, keys[i]))
      return false;
  return agree(a, b, "id") || nf_are_one_finding(fault_in(a), fault_in(b));
}

static double size_of(const json_t *f) {
  const json_t *shape = json_object_get(f, "shape");
  double size = is_minimized(f) ? 1 : 0x1p41;
  for (size_t i = 0; i < json_array_size(shape); i++)
    size *= json_number_value(json_array_get(shape, i));
  return size;
}

static void take_lists(json_t *to, const json_t *from) {
  static const char *const keys[] = {"folders", "ids", "ops", "dtypes", "kinds", "also"};
  for (int k = 0; k < NF_COUNT(keys); k++) {
    const json_t *more = json_object_get(from, keys[k]);
    for (size_t i = 0; i < json_array_size(more); i++)
      if (!has_member(json_object_get(to, keys[k]), json_array_get(more, i)))
        json_array_append(json_object_get(to, keys[k]), json_array_get(more, i));
  }
}

// Of the findings of one fault, the one with the smallest case is shown.
static void add_finding(nf_merged *merged, json_t *f, const char *folder) {
  json_object_set_new(f, "folders", json_pack("[o]", nf_json_string(folder)));
  json_object_set_new(f, "ids", json_pack("[s]", nf_text_at(f, "id")));
  for (size_t i = 0; i < json_array_size(merged->findings); i++) {
    json_t *other = json_array_get(merged->findings, i);
    if (!is_same(other, f))
      continue;
    const bool is_better = size_of(f) < size_of(other);
    take_lists(is_better ? f : other, is_better ? other : f);
    if (is_better)
      json_array_set(merged->findings, i, f);
    return;
  }
  json_array_append(merged->findings, f);
}

// A finding's folder is whole once it has its finding.json.
static bool add_records(nf_merged *merged, const char *campaign, const char *part) {
  nf_words names = {0};
  nf_error error;
  const bool are_runs = strcmp(part, "runs") == 0;
  char *all = nf_sprintf("%s/%s", campaign, part);
  const bool is_there = nf_list_folder(all, &names, &error);
  for (int i = 0; i < names.count; i++) {
    char *folder = nf_sprintf("%s/%s", all, names.items[i]),
         *path = nf_sprintf(are_runs ? "%s" : "%s/finding.json", folder);
    json_t *record = nf_is_file(path) ? nf_record_load(path, &error) : NULL;
    if (record && are_runs)
      json_array_append(merged->runs, record);
    else if (record)
      add_finding(merged, record, folder);
    else if (nf_is_file(path))
      json_array_append_new(merged->problems, nf_json_string(error.text));
    json_decref(record);
    free(folder);
    free(path);
  }
  nf_words_free(&names);
  free(all);
  return is_there;
}

static bool add_tree(nf_merged *merged, const char *folder, int depth, nf_error *error) {
  nf_words names = {0};
  const bool ok = nf_list_folder(folder, &names, error);
  const int parts = add_records(merged, folder, "runs") + add_records(merged, folder, "findings");
  for (int i = 0; !parts && depth < 3 && i < names.count; i++) {
    char *inner = nf_sprintf("%s/%s", folder, names.items[i]);
    nf_error ignored;
    if (nf_is_folder(inner))
      add_tree(merged, inner, depth + 1, &ignored);
    free(inner);
  }
  nf_words_free(&names);
  return ok;
}

bool nf_merged_add(nf_merged *merged, const char *folder, nf_error *error) {
  if (!merged->runs)
    *merged = (nf_merged){json_array(), json_array(), json_array()};
  return add_tree(merged, folder, 0, error);
}

const json_t *nf_merged_find(const nf_merged *merged, const char *id) {
  json_t *wanted = json_string(id);
  const json_t *found = NULL;
  for (size_t i = 0; !found && i < json_array_size(merged->findings); i++)
    if (has_member(json_object_get(json_array_get(merged->findings, i), "ids"), wanted))
      found = json_array_get(merged->findings, i);
  json_decref(wanted);
  return found;
}

void nf_merged_free(nf_merged *merged) {
  json_decref(merged->runs);
  json_decref(merged->findings);
  json_decref(merged->problems);
}

bool nf_belongs_to(const json_t *record, const json_t *target) {
  return json_equal(json_object_get(record, "target"), json_object_get(target, "name")) &&
         json_equal(json_object_get(record, "device"), json_object_get(target, "device"));
}
