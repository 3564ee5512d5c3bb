// Reads and writes known-findings files.
#include "harness/finding/known.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/case/case_file.h"
#include "harness/case/input_text.h"
#include "harness/case/notation.h"

#include <inttypes.h>

static bool read_case(json_t *value, const char *folder, nf_case *c, nf_error *error) {
  bool ok;
  if (json_is_string(value)) {
    const char *name = json_string_value(value);
    char *path = name[0] == '/' ? nf_strdup(name) : nf_sprintf("%s/%s", folder, name);
    ok = nf_case_load(path, c, error);
    free(path);
  } else {
    ok = value ? nf_case_from_json(value, c, error)
               : nf_bad_input(error, "give a case, or the path of one");
  }
  return ok || nf_failed_in(error, "\"case\"");
}

static bool read_range(const json_t *when, const char *key, nf_range *range, nf_error *error) {
  const json_t *value = json_object_get(when, key);
  int64_t n;
  if (json_is_integer(value) && nf_json_as_integer(value, &n) && n >= 0 && n <= NF_HUGE)
    *range = (nf_range){n, n, 1};
  else if (value &&
           !nf_range_parse(json_is_string(value) ? json_string_value(value) : "", range, error))
    return nf_failed_in(error, "\"%s\"", key);
  return true;
}

static bool read_set(const json_t *when, const char *key, const nf_vocabulary *words, nf_mask *set,
                     nf_error *error) {
  const json_t *value = json_object_get(when, key);
  return !value || nf_set_from_json(words, value, set, error) || nf_failed_in(error, "\"%s\"", key);
}

// Without conditions, an entry covers only what is like its case in every way.
static bool read_conditions(json_t *when, nf_known_entry *entry, nf_error *error) {
  static const char *const keys[] = {"ops", "dtypes", "length", "rows", NULL};
  const nf_traits *traits = &entry->traits;
  entry->ops = nf_bit(traits->op);
  entry->dtypes = 1U << traits->dtype;
  entry->length = (nf_range){traits->length, traits->length, 1};
  entry->rows = (nf_range){traits->rows, traits->rows, 1};
  return !when ||
         (nf_json_check_keys(when, keys, error) &&
          read_set(when, "ops", &nf_op_words, &entry->ops, error) &&
          read_set(when, "dtypes", &nf_dtype_words, &entry->dtypes, error) &&
          read_range(when, "length", &entry->length, error) &&
          read_range(when, "rows", &entry->rows, error)) ||
         nf_failed_in(error, "\"when\"");
}

static const char *const entry_keys[] = {
    "target", "kind",     "reason", "link", "device", "versions", "contract", "case",
    "when",   "severity", "exact",  "race", "chart",  "line",     "output",   NULL};
enum { REQUIRED_TEXTS = 3 };

static const char *const severities[] = {"either", "violation", "hazard", NULL};

static bool read_precision(json_t *object, nf_known_entry *entry, nf_error *error) {
  const char *word = severities[0], *line = NULL, *output = "";
  const json_t *exact = json_object_get(object, "exact"), *race = json_object_get(object, "race");
  json_t *chart = json_object_get(object, "chart");
  int severity = 0;
  if (!nf_json_text(object, "severity", &word, error) ||
      !nf_json_text(object, "line", &line, error) ||
      !nf_json_text(object, "output", &output, error))
    return false;
  if (!nf_choose(word, severities, &severity, error))
    return nf_failed_in(error, "\"severity\"");
  if ((exact && !json_is_boolean(exact)) || (race && !json_is_boolean(race)))
    return nf_bad_input(error, "\"exact\" and \"race\" must be true or false");
  if (chart && !json_is_object(chart))
    return nf_bad_input(error, "\"chart\" must be as accept wrote it, or be left out");
  entry->severity = severity;
  nf_copy_text(entry->output, sizeof entry->output, output);
  entry->is_exact = json_is_true(exact);
  entry->is_race = json_is_true(race);
  entry->chart = json_incref(chart);
  entry->line = line ? nf_strdup(line) : NULL;
  return true;
}

static bool read_entry(json_t *object, const char *folder, nf_known_entry *entry, nf_error *error) {
  const char *texts[] = {NULL, NULL, NULL, "", "", "", ""};
  int kind = 0;
  if (!nf_json_check_keys(object, entry_keys, error))
    return false;
  for (int i = 0; i < NF_COUNT(texts); i++) {
    if (!nf_json_text(object, entry_keys[i], &texts[i], error))
      return false;
    if (!texts[i])
      return nf_bad_input(error, "\"%s\" is missing", entry_keys[i]);
  }
  if (!nf_kind_words.parse(texts[1], &kind, error))
    return nf_failed_in(error, "\"kind\"");
  if (texts[5][strspn(texts[5], "0123456789.:")] || strchr(texts[5], ':') != strrchr(texts[5], ':'))
    return nf_bad_input(
        error, "\"versions\" must be one version, or a range such as \"2.1:2.11\" or \":9.19\"");
  nf_case c;
  if (!read_case(json_object_get(object, "case"), folder, &c, error))
    return false;
  *entry = (nf_known_entry){.kind = (nf_kind)kind, .traits = nf_traits_of(&c)};
  if (!read_conditions(json_object_get(object, "when"), entry, error) ||
      !read_precision(object, entry, error)) {
    nf_case_free(&c);
    return false;
  }
  entry->sample = memcpy(nf_alloc(sizeof c), &c, sizeof c);
  entry->target = nf_strdup(texts[0] + (nf_starts_with(texts[0], "./") ? 2 : 0));
  entry->reason = nf_strdup(texts[2]);
  entry->link = nf_strdup(texts[3]);
  entry->device = nf_strdup(texts[4]);
  entry->versions = nf_strdup(texts[5]);
  entry->contract = nf_strdup(texts[6]);
  return true;
}

bool nf_known_from_json(nf_known *known, json_t *object, const char *folder, nf_error *error) {
  static const char *const keys[] = {"format", "findings", "note", NULL};
  if (!nf_json_check_format(object, 1, error) || !nf_json_check_keys(object, keys, error))
    return false;
  const json_t *list = json_object_get(object, "findings");
  if (!json_is_array(list))
    return nf_bad_input(error, "\"findings\" must be a list");
  size_t count = json_array_size(list);
  known->entries =
      nf_realloc(known->entries, ((size_t)known->count + count) * sizeof *known->entries);
  for (size_t i = 0; i < count; i++, known->count++)
    if (!read_entry(json_array_get(list, i), folder, &known->entries[known->count], error))
      return nf_failed_in(error, "findings[%zu]", i);
  return true;
}

bool nf_known_load(nf_known *known, const char *path, nf_error *error) {
  json_t *object = nf_json_load(path, error);
  char *folder = nf_folder_of(path);
  bool ok = object &&
            (nf_known_from_json(known, object, folder, error) || nf_failed_in(error, "%s", path));
  free(folder);
  json_decref(object);
  return ok;
}

static void put_range(json_t *when, const char *key, nf_range range, int64_t own) {
  if (range.min != own || range.max != own)
    json_object_set_new(when, key,
                        json_sprintf(range.step > 1 ? "%lld:%lld:%lld" : "%lld:%lld",
                                     (long long)range.min, (long long)range.max,
                                     (long long)range.step));
}

json_t *nf_known_entry_to_json(const nf_known_entry *e) {
  const char *const texts[] = {
      e->target, nf_kinds[e->kind].name, e->reason, e->link, e->device, e->versions, e->contract};
  json_t *object = json_object(), *when = json_object();
  for (int i = 0; i < NF_COUNT(texts); i++)
    if (*texts[i] || i < REQUIRED_TEXTS)
      json_object_set_new(object, entry_keys[i], nf_json_string(texts[i]));
  json_object_set_new(object, "case", nf_case_to_json(e->sample));
  if (e->ops != nf_bit(e->traits.op))
    json_object_set_new(when, "ops", nf_set_to_json(&nf_op_words, e->ops));
  if (e->dtypes != 1U << e->traits.dtype)
    json_object_set_new(when, "dtypes", nf_set_to_json(&nf_dtype_words, e->dtypes));
  put_range(when, "length", e->length, e->traits.length);
  put_range(when, "rows", e->rows, e->traits.rows);
  if (json_object_size(when))
    json_object_set(object, "when", when);
  json_decref(when);
  if (e->severity)
    json_object_set_new(object, "severity", json_string(severities[e->severity]));
  if (e->is_exact)
    json_object_set_new(object, "exact", json_true());
  if (e->is_race)
    json_object_set_new(object, "race", json_true());
  if (*e->output)
    json_object_set_new(object, "output", nf_json_string(e->output));
  if (e->line)
    json_object_set_new(object, "line", nf_json_string(e->line));
  json_object_set(object, "chart", e->chart); // nothing, if there is none
  return object;
}

json_t *nf_known_to_json(const nf_known *known) {
  json_t *list = json_array();
  for (int i = 0; i < known->count; i++)
    json_array_append_new(list, nf_known_entry_to_json(&known->entries[i]));
  return json_pack("{siso}", "format", 1, "findings", list);
}

static void put_range_text(FILE *out, const char *name, nf_range range) {
  if (range.min != range.max)
    fprintf(out, "; %s %" PRId64 " to %" PRId64, name, range.min, range.max);
}

char *nf_describe_entry(const nf_known_entry *e) {
  nf_text text;
  char *input = nf_describe_input(nf_case_input(e->sample), 0);
  fprintf(nf_text_open(&text), "%s%s in ", nf_kinds[e->kind].name,
          e->severity == NF_HAZARD ? " (hazard)" : "");
  if (e->traits.op == nf_kernel_op && *e->output)
    fputs(e->output, text.out);
  else
    nf_set_print(text.out, &nf_op_words, e->ops);
  fputc(' ', text.out);
  nf_set_print(text.out, &nf_dtype_words, e->dtypes);
  fprintf(text.out, ", on %s", input);
  put_range_text(text.out, "lengths", e->length);
  put_range_text(text.out, "rows", e->rows);
  free(input);
  return nf_text_close(&text);
}
