#include "harness/case/contract_file.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/case/notation.h"

#include <math.h>
#include <stddef.h>

// The rules that are a choice of words. Each list is in the order of its enum.
static const struct {
  const char *key;
  size_t offset;
  const char *words[6];
} choices[] = {
    {"nan",
     offsetof(nf_contract, nan),
     {"unspecified", "propagate", "skip", "first-operand", "not-allowed"}},
    {"ties", offsetof(nf_contract, ties), {"any", "first", "last"}},
    {"nan_ties", offsetof(nf_contract, nan_ties), {"any", "first", "last"}},
    {"zeros", offsetof(nf_contract, zeros), {"either", "equal", "ordered"}},
    {"subnormals", offsetof(nf_contract, subnormals), {"kept", "may-flush", "may-flush-f32"}},
    {"nan_bits", offsetof(nf_contract, nan_bits), {"any", "quiet", "canonical", "input"}},
    {"signalling_nan", offsetof(nf_contract, signalling), {"as-quiet", "unspecified"}},
};

// The keys of all rules, followed by those of `more`, which ends with NULL.
static nf_words rule_keys(const char *const *more) {
  static const char *const own[] = {
      "nan",      "all_nan",        "empty",   "ties",         "nan_ties",   "zeros", "subnormals",
      "nan_bits", "signalling_nan", "initial", "by_magnitude", "index_base", "rtol",  "atol"};
  nf_words keys = {0};
  for (int i = 0; i < NF_COUNT(own) + nf_rule_count; i++)
    nf_words_add(&keys, "%s", i < NF_COUNT(own) ? own[i] : nf_rules[i - NF_COUNT(own)]->key);
  for (; *more; more++)
    nf_words_add(&keys, "%s", *more);
  return keys;
}

static bool check_keys(json_t *object, const char *const *more, nf_error *error) {
  nf_words keys = rule_keys(more);
  const bool ok = nf_json_check_keys(object, (const char *const *)keys.items, error);
  nf_words_free(&keys);
  return ok;
}

// In the order of nf_constant's kinds.
static const char *const constant_words[] = {"none",       "a number",      "nan",
                                             "losing-inf", "losing-finite", NULL};

static bool read_constant(const json_t *value, nf_constant *constant, nf_error *error) {
  const nf_format *f = &nf_formats[NF_F64];
  nf_bits bits;
  int kind = NF_CONSTANT_NONE;
  *constant = (nf_constant){0};
  if (nf_number_from_json(f, value, &bits, error)) {
    constant->number = nf_to_double(f, bits);
    kind = nf_is_nan(f, bits) ? NF_CONSTANT_NAN : NF_CONSTANT_NUMBER;
  } else if (value && !json_is_null(value) &&
             (!json_is_string(value) ||
              !nf_choose(json_string_value(value), constant_words, &kind, error))) {
    return false;
  }
  constant->kind = kind;
  return true;
}

static bool read_fallback(const json_t *object, const char *key, nf_fallback *fallback,
                          nf_error *error) {
  static const char *const keys[] = {"value", "index", NULL};
  json_t *rule = json_object_get(object, key);
  if (!rule)
    return true;
  *fallback = (nf_fallback){.has_index = json_object_get(rule, "index") != NULL};
  return (nf_json_check_keys(rule, keys, error) &&
          read_constant(json_object_get(rule, "value"), &fallback->value, error) &&
          nf_json_integer(rule, "index", INT64_MIN, INT64_MAX, &fallback->index, error)) ||
         nf_failed_in(error, "\"%s\"", key);
}

static bool read_preset(const char *name, nf_contract *contract, nf_error *error) {
  nf_words names = {0};
  for (int i = 0; i < nf_preset_count; i++)
    nf_words_add(&names, "%s", nf_presets[i].name);
  int which = 0;
  bool ok = nf_choose(name, (const char *const *)names.items, &which, error);
  *contract = nf_presets[which];
  nf_words_free(&names);
  return ok;
}

static bool check_sources(const json_t *object, nf_error *error) {
  json_t *sources = json_object_get(object, "sources"), *each;
  bool ok = !sources || check_keys(sources, (const char *const[]){NULL}, error);
  const char *key, *text = NULL;
  json_object_foreach(sources, key, each) { ok = ok && nf_json_text(sources, key, &text, error); }
  return ok || nf_failed_in(error, "\"sources\"");
}

bool nf_tolerance_parse(const char *text, nf_tolerance *tolerance, nf_error *error) {
  char *end = NULL;
  *tolerance = (nf_tolerance){true, strtod(text, &end)};
  return (end != text && !end[strspn(end, " ")] && tolerance->amount >= 0 &&
          isfinite(tolerance->amount)) ||
         nf_bad_input(error, "\"%s\" is not a tolerance, such as 0 or 1e-3", text);
}

static bool read_tolerance(const json_t *object, const char *key, nf_tolerance *tolerance,
                           nf_error *error) {
  const json_t *value = json_object_get(object, key);
  char *text = json_is_string(value) ? nf_strdup(json_string_value(value))
                                     : json_dumps(value, JSON_ENCODE_ANY);
  const bool ok =
      !value || nf_tolerance_parse(text, tolerance, error) || nf_failed_in(error, "\"%s\"", key);
  free(text);
  return ok;
}

static bool read_family_rules(const json_t *object, nf_contract *contract, nf_error *error) {
  for (int i = 0; i < nf_rule_count; i++) {
    const json_t *value = json_object_get(object, nf_rules[i]->key);
    const char *word = json_is_true(value) ? "true" : json_is_false(value) ? "false" : NULL;
    int setting = contract->rules[i];
    if (!word && !nf_json_text(object, nf_rules[i]->key, &word, error))
      return false;
    if (word && !nf_choose(word, nf_rules[i]->words, &setting, error))
      return nf_failed_in(error, "\"%s\"", nf_rules[i]->key);
    contract->rules[i] = (uint8_t)setting;
  }
  return read_tolerance(object, "rtol", &contract->rtol, error) &&
         read_tolerance(object, "atol", &contract->atol, error);
}

static bool read_rules(const json_t *object, nf_contract *contract, nf_error *error) {
  for (int i = 0; i < NF_COUNT(choices); i++) {
    const char *word = NULL;
    if (!nf_json_text(object, choices[i].key, &word, error))
      return false;
    int *rule = (int *)((char *)contract + choices[i].offset);
    if (word && !nf_choose(word, choices[i].words, rule, error))
      return nf_failed_in(error, "\"%s\"", choices[i].key);
  }
  const json_t *initial = json_object_get(object, "initial");
  if (initial && !read_constant(initial, &contract->initial, error))
    return nf_failed_in(error, "\"initial\"");
  if (contract->initial.kind == NF_CONSTANT_NAN)
    return nf_bad_input(error, "\"initial\" cannot be nan; \"all_nan\" and \"empty\" can");
  const json_t *by_magnitude = json_object_get(object, "by_magnitude");
  if (by_magnitude && !json_is_boolean(by_magnitude))
    return nf_bad_input(error, "\"by_magnitude\" must be true or false");
  if (by_magnitude)
    contract->by_magnitude = json_is_true(by_magnitude);
  int64_t base = contract->index_base;
  bool ok = nf_json_integer(object, "index_base", 0, 1, &base, error);
  contract->index_base = (int)base;
  return ok && read_fallback(object, "all_nan", &contract->all_nan, error) &&
         read_fallback(object, "empty", &contract->empty, error);
}

// Takes ownership of `object`, and returns it on success.
static json_t *read_contract(json_t *object, const char *name, nf_contract *contract,
                             nf_error *error) {
  static const char *const keys[] = {"format", "name", "base", "sources", "note", NULL};
  const char *base = NULL, *note = NULL;
  *contract = (nf_contract){0};
  if (object && nf_json_check_format(object, 1, error) && check_keys(object, keys, error) &&
      nf_json_text(object, "name", &name, error) && nf_json_text(object, "base", &base, error) &&
      nf_json_text(object, "note", &note, error) &&
      (!base || read_preset(base, contract, error) || nf_failed_in(error, "\"base\"")) &&
      read_rules(object, contract, error) && read_family_rules(object, contract, error) &&
      check_sources(object, error)) {
    nf_copy_text(contract->name, sizeof contract->name, name);
    return object;
  }
  json_decref(object);
  return NULL;
}

json_t *nf_contract_parse(const char *name_or_text, nf_contract *contract, nf_error *error) {
  if (!strchr(name_or_text, '{'))
    return read_preset(name_or_text, contract, error) ? json_object() : NULL;
  return read_contract(nf_json_parse(name_or_text, strlen(name_or_text), error), "custom", contract,
                       error);
}

json_t *nf_contract_load(const char *name_or_path, nf_contract *contract, nf_error *error) {
  if (read_preset(name_or_path, contract, error))
    return json_object();
  if (!nf_is_file(name_or_path)) {
    nf_error_prefix(error, "there is no such contract file, and no such preset");
    return NULL;
  }
  json_t *object = nf_json_load(name_or_path, error);
  if (object && !(object = read_contract(object, nf_base_name(name_or_path), contract, error)))
    nf_error_prefix(error, "%s", name_or_path);
  return object;
}

static void put_constant(json_t *object, const char *key, nf_constant constant) {
  nf_bits bits;
  memcpy(&bits, &constant.number, sizeof bits);
  if (constant.kind == NF_CONSTANT_NUMBER)
    json_object_set_new(object, key, nf_number_to_json(&nf_formats[NF_F64], bits));
  else if (constant.kind != NF_CONSTANT_NONE)
    json_object_set_new(object, key, json_string(constant_words[constant.kind]));
}

static void put_fallback(json_t *object, const char *key, const nf_fallback *fallback) {
  json_t *rule = json_object();
  put_constant(rule, "value", fallback->value);
  if (fallback->has_index)
    json_object_set_new(rule, "index", json_integer(fallback->index));
  if (json_object_size(rule))
    json_object_set(object, key, rule);
  json_decref(rule);
}

json_t *nf_contract_to_json(const nf_contract *contract, const json_t *written) {
  json_t *object = json_pack("{siso}", "format", 1, "name", nf_json_string(contract->name));
  for (int i = 0; i < NF_COUNT(choices); i++) {
    int rule = *(const int *)((const char *)contract + choices[i].offset);
    json_object_set_new(object, choices[i].key, json_string(choices[i].words[rule]));
  }
  put_fallback(object, "all_nan", &contract->all_nan);
  put_fallback(object, "empty", &contract->empty);
  put_constant(object, "initial", contract->initial);
  if (contract->by_magnitude)
    json_object_set_new(object, "by_magnitude", json_true());
  if (contract->index_base)
    json_object_set_new(object, "index_base", json_integer(contract->index_base));
  // These are written only if they are set, since the text is part of a finding's id.
  for (int i = 0; i < nf_rule_count; i++)
    if (contract->rules[i])
      json_object_set_new(object, nf_rules[i]->key,
                          json_string(nf_rules[i]->words[contract->rules[i]]));
  put_constant(object, "rtol", (nf_constant){contract->rtol.is_set, contract->rtol.amount});
  put_constant(object, "atol", (nf_constant){contract->atol.is_set, contract->atol.amount});
  json_object_set(object, "sources", json_object_get(written, "sources")); // nothing, if absent
  return object;
}
