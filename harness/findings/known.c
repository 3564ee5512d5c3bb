#include "harness/findings/known.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/case/case_file.h"
#include "harness/case/notation.h"

static bool read_case(json_t *value, const char *folder, nf_traits *traits, nf_error *error) {
  nf_case c;
  bool ok;
  if (json_is_string(value)) {
    const char *name = json_string_value(value);
    char *path = name[0] == '/' ? nf_strdup(name) : nf_sprintf("%s/%s", folder, name);
    ok = nf_case_load(path, &c, error);
    free(path);
  } else {
    ok = value ? nf_case_from_json(value, &c, error)
               : nf_bad_input(error, "give a case, or the path of one");
  }
  if (!ok)
    return nf_failed_in(error, "\"case\"");
  *traits = nf_traits_of(&c);
  nf_case_free(&c);
  return true;
}

static bool read_range(const json_t *when, const char *key, nf_range *range, nf_error *error) {
  const json_t *value = json_object_get(when, key);
  int64_t n;
  if (json_is_integer(value) && nf_json_as_integer(value, &n))
    *range = (nf_range){n, n, 1};
  else if (value &&
           !nf_range_parse(json_is_string(value) ? json_string_value(value) : "", range, error))
    return nf_failed_in(error, "\"%s\"", key);
  return true;
}

static bool read_set(const json_t *when, const char *key, const nf_vocabulary *words, unsigned *set,
                     nf_error *error) {
  const json_t *value = json_object_get(when, key);
  return !value || nf_set_from_json(words, value, set, error) || nf_failed_in(error, "\"%s\"", key);
}

// Without conditions, an entry covers only what is like its case in every way.
static bool read_conditions(json_t *when, nf_known_entry *entry, nf_error *error) {
  static const char *const keys[] = {"ops", "dtypes", "length", "rows", NULL};
  const nf_traits *traits = &entry->traits;
  entry->ops = 1U << traits->op;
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

static bool read_kind(const char *name, nf_kind *kind, nf_error *error) {
  const char *names[NF_KIND_COUNT] = {0};
  for (int i = 1; i < NF_KIND_COUNT; i++)
    names[i - 1] = nf_kinds[i].name;
  int which = 0;
  bool ok = nf_choose(name, names, &which, error);
  *kind = (nf_kind)(which + 1);
  return ok || nf_failed_in(error, "\"kind\"");
}

static bool read_entry(json_t *object, const char *folder, nf_known_entry *entry, nf_error *error) {
  static const char *const keys[] = {"target", "kind", "reason", "link", "case", "when", NULL};
  const char *texts[] = {NULL, NULL, NULL, ""}; // for the first four keys
  if (!nf_json_check_keys(object, keys, error))
    return false;
  for (int i = 0; i < NF_COUNT(texts); i++) {
    if (!nf_json_text(object, keys[i], &texts[i], error))
      return false;
    if (!texts[i])
      return nf_bad_input(error, "\"%s\" is missing", keys[i]);
  }
  if (!read_kind(texts[1], &entry->kind, error) ||
      !read_case(json_object_get(object, "case"), folder, &entry->traits, error) ||
      !read_conditions(json_object_get(object, "when"), entry, error))
    return false;
  entry->target = nf_strdup(texts[0] + (nf_starts_with(texts[0], "./") ? 2 : 0));
  entry->reason = nf_strdup(texts[2]);
  entry->link = nf_strdup(texts[3]);
  return true;
}

static bool read_entries(nf_known *known, json_t *object, const char *folder, nf_error *error) {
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
  bool ok =
      object && (read_entries(known, object, folder, error) || nf_failed_in(error, "%s", path));
  free(folder);
  json_decref(object);
  return ok;
}

// "mine.cu:f" also names "src/mine.cu:f", so that a run from another folder matches.
static bool names_target(const char *entry, const char *target) {
  size_t extra = strlen(target) - strlen(entry);
  return nf_ends_with(target, entry) &&
         (extra == 0 || (strchr(entry, '.') && target[extra - 1] == '/'));
}

const nf_known_entry *nf_known_match(const nf_known *known, const char *target, nf_kind kind,
                                     const nf_traits *traits) {
  for (int i = 0; i < known->count; i++) {
    const nf_known_entry *e = &known->entries[i];
    if (e->kind == kind && names_target(e->target, target) && (e->ops >> traits->op) & 1 &&
        (e->dtypes >> traits->dtype) & 1 && nf_range_has(e->length, traits->length) &&
        nf_range_has(e->rows, traits->rows) && nf_same_ingredients(&e->traits, traits))
      return e;
  }
  return NULL;
}

void nf_known_free(nf_known *known) {
  for (int i = 0; i < known->count; i++) {
    free(known->entries[i].target);
    free(known->entries[i].reason);
    free(known->entries[i].link);
  }
  free(known->entries);
}
