#include "harness/cli/project.h"

#include "harness/base/files.h"
#include "harness/cli/options.h"
#include "harness/target/compile_commands.h"

bool nf_project_load(nf_project *project, nf_error *error) {
  if (project->settings || !nf_is_file(NF_PROJECT_FILE))
    return true;
  size_t size = 0;
  char *bytes = nf_read_file(NF_PROJECT_FILE, NF_PROJECT_MOST_BYTES, &size, error);
  const bool ok = bytes && ((project->settings = nf_project_parse(bytes, size, error)) ||
                            nf_failed_in(error, NF_PROJECT_FILE));
  free(bytes);
  return ok;
}

static bool names(const char *operand, const char *name) {
  size_t length = strcspn(operand, "@");
  length -= length && operand[length - 1] == '/';
  return !length || (strncmp(name, operand, length) == 0 && (!name[length] || name[length] == '/'));
}

bool nf_project_has(const nf_project *project, const char *operand) {
  const char *name;
  json_t *target;
  json_object_foreach(json_object_get(project->settings, "targets"), name, target) {
    if (names(operand, name))
      return true;
  }
  return false;
}

// One target, as its settings are taken in.
typedef struct {
  nf_options options;
  const char *file, *function;
  nf_words texts; // that the options point into
} target;

static bool is_flags(const char *key) { return nf_ends_with(key, "flags"); }

// A list is as the option would take it: words for flags, lines for a call, and otherwise with
// commas.
static const char *text_of(target *t, const char *key, const json_t *setting) {
  const json_t *items = json_object_get(setting, "items");
  if (!items)
    return nf_text_at(setting, "text");
  nf_text text;
  nf_text_open(&text);
  for (size_t i = 0; i < json_array_size(items); i++)
    fprintf(text.out, "%s%s",
            !i                                                                       ? ""
            : is_flags(key) || strcmp(key, "call") == 0 || strcmp(key, "param") == 0 ? "\n"
                                                                                     : ",",
            json_string_value(json_array_get(items, i)));
  char *joined = nf_text_close(&text);
  nf_words_add(&t->texts, "%s", joined);
  free(joined);
  return t->texts.items[t->texts.count - 1];
}

static bool take(target *t, const char *key, const json_t *setting, nf_error *error) {
  const char *text = text_of(t, key, setting);
  const int line = (int)nf_integer_at(setting, "line");
  const json_t *items = json_object_get(setting, "items");
  nf_choices *c = &t->options.choices;
  bool ok = true;
  if (nf_starts_with(text, "TODO") || nf_mentions(text, "TODO"))
    ok = nf_bad_input(error, "fill in each TODO, or take the target out");
  else if (!*text && !is_flags(key) && strcmp(key, "compile-commands") != 0)
    ok = nf_bad_input(error, "it has no value");
  else if (strcmp(key, "file") == 0)
    t->file = text;
  else if (strcmp(key, "function") == 0)
    t->function = text;
  else if (strcmp(key, "compile-commands") == 0)
    c->compile_commands = text;
  else if (strcmp(key, "known") == 0 && items)
    for (size_t i = 0; i < json_array_size(items); i++)
      nf_words_add(&t->options.known, "%s", json_string_value(json_array_get(items, i)));
  else if (nf_option_named(key) < OPTION_COUNT)
    ok = nf_option_apply(&t->options, nf_option_named(key), text, error);
  if (strcmp(key, "call") == 0)
    c->call_origin = (nf_origin){NF_PROJECT_FILE, line};
  return ok || nf_failed_in(error, NF_PROJECT_FILE ": line %d: \"%s\"", line, key);
}

// A target's own settings take the place of the project's, but flags and known findings add up.
static bool take_all(target *t, json_t *defaults, json_t *own, nf_error *error) {
  const char *key;
  json_t *setting;
  bool ok = true;
  t->options.choices.compile_commands = nf_find_compile_commands();
  json_object_foreach(defaults, key, setting) {
    if (strcmp(key, "targets") != 0 &&
        (!json_object_get(own, key) || is_flags(key) || strcmp(key, "known") == 0))
      ok = ok && take(t, key, setting, error);
  }
  json_object_foreach(own, key, setting) { ok = ok && take(t, key, setting, error); }
  return ok;
}

static nf_range narrowed(nf_range own, nf_range asked) {
  return !asked.step ? own : !own.step ? asked : nf_range_intersect(own, asked);
}

static bool narrow_set(nf_mask *own, nf_mask asked) {
  *own = !asked ? *own : !*own ? asked : *own & asked;
  return *own || !asked;
}

// False if the command line's --op or --dtype leave the target out.
static bool overlay(target *t, const nf_choices *asked) {
  nf_choices *c = &t->options.choices;
  if (!c->dtypes && (c->call || t->function))
    c->dtypes = NF_DTYPE_F32;
  c->length = narrowed(c->length, asked->length);
  c->rows = narrowed(c->rows, asked->rows);
  nf_words_extend(&c->cflags, &asked->cflags);
  nf_words_extend(&c->ldflags, &asked->ldflags);
  c->contract = asked->contract ? asked->contract : c->contract;
  c->device = asked->device ? asked->device : c->device;
  c->max_bytes = asked->max_bytes ? asked->max_bytes : c->max_bytes;
  c->timeout = asked->timeout > 0 ? asked->timeout : c->timeout;
  c->runner = asked->runner ? asked->runner : c->runner;
  c->sanitizes = asked->sanitizes;
  c->races = asked->races;
  c->judge = asked->judge;
  c->takes |= asked->takes;
  c->rtol = asked->rtol.is_set ? asked->rtol : c->rtol;
  c->atol = asked->atol.is_set ? asked->atol : c->atol;
  return narrow_set(&c->ops, asked->ops) && narrow_set(&c->dtypes, asked->dtypes);
}

static bool load_known(nf_project *project, const nf_words *paths, nf_known *known,
                       nf_error *error) {
  for (int i = 0; i < paths->count; i++) {
    bool is_read = false;
    for (int k = 0; k < project->known.count; k++)
      is_read |= strcmp(project->known.items[k], paths->items[i]) == 0;
    // One that is not there yet is for `accept` to make.
    if (!is_read && nf_is_file(paths->items[i]) && !nf_known_load(known, paths->items[i], error))
      return false;
    nf_words_add(&project->known, "%s", paths->items[i]);
  }
  return true;
}

static bool add_target(nf_project *project, const char *name, json_t *own, const char *device,
                       nf_catalog *catalog, nf_known *known, nf_error *error) {
  target t = {0};
  bool ok =
      (take_all(&t, project->settings, own, error) &&
       (t.file || nf_bad_input(error, NF_PROJECT_FILE " gives it no \"file\"")) &&
       (!t.function || !json_object_get(own, "call") ||
        nf_bad_input(error, NF_PROJECT_FILE " gives it both a \"function\" and a \"call\""))) ||
      nf_failed_in(error, "%s", name);
  if (ok && overlay(&t, catalog->choices)) {
    char *operand =
        nf_sprintf("%s%s%s%s", t.file, t.function ? ":" : "", t.function ? t.function : "", device);
    ok = nf_param_limits_add(&t.options.choices.params, &catalog->choices->params, error) &&
         load_known(project, &t.options.known, known, error) &&
         nf_catalog_add_as(catalog, operand, name, &t.options.choices, error);
    free(operand);
  }
  nf_options_free(&t.options);
  nf_words_free(&t.texts);
  return ok;
}

bool nf_project_add(nf_project *project, const char *operand, nf_catalog *catalog, nf_known *known,
                    nf_error *error) {
  const int group = catalog->groups, first = catalog->count;
  const bool has_call = catalog->has_call, has_function = catalog->has_function;
  const char *name;
  json_t *own;
  json_object_foreach(json_object_get(project->settings, "targets"), name, own) {
    catalog->groups = group;
    if (names(operand, name) &&
        !add_target(project, name, own, operand + strcspn(operand, "@"), catalog, known, error))
      return false;
  }
  catalog->groups = group + 1;
  catalog->has_call = has_call; // the command line's is for no target of these
  catalog->has_function = has_function;
  return catalog->count > first ||
         nf_cannot_test(error, "--op and --dtype leave none of the project's targets");
}

const char *nf_project_known(const nf_project *project) {
  return json_string_value(json_object_get(json_object_get(project->settings, "known"), "text"));
}

void nf_project_free(nf_project *project) {
  json_decref(project->settings);
  nf_words_free(&project->known);
}
