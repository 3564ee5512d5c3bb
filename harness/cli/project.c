#include "harness/cli/project.h"

#include "harness/base/files.h"
#include "harness/cli/options.h"
#include "harness/target/c_text.h"
#include "harness/target/declared.h"
#include "harness/target/resolve.h"

bool nf_project_load(nf_project *project, nf_error *error) {
  if (project->file || !nf_is_file(NF_PROJECT_FILE))
    return true;
  size_t size = 0;
  char *bytes = nf_read_file(NF_PROJECT_FILE, NF_PROJECT_MOST_BYTES, &size, error);
  const bool ok = bytes && ((project->file = nf_project_parse(bytes, size, error)) ||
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
  for (int i = 0; project->file && i < project->file->count; i++)
    if (names(operand, project->file->targets[i].name))
      return true;
  return false;
}

static bool is_flags(const char *key) { return nf_ends_with(key, "flags"); }

// A setting as its option takes it: a list is joined by newlines or by commas.
static char *text_of(const nf_project_key *s) {
  const bool has_lines =
      is_flags(s->key) || strcmp(s->key, "call") == 0 || strcmp(s->key, "param") == 0;
  nf_text text;
  nf_text_open(&text);
  for (int i = 0; i < s->values.count; i++)
    fprintf(text.out, "%s%s", !i ? "" : has_lines ? "\n" : ",", s->values.items[i]);
  return nf_text_close(&text);
}

static bool take(nf_options *o, const nf_project_key *s, nf_error *error) {
  char *text = text_of(s);
  bool ok = true;
  if (nf_starts_with(text, "TODO") || nf_mentions(text, "TODO"))
    ok = nf_bad_input(error, "fill in each TODO, or take the target out");
  else if (!*text && !is_flags(s->key) && strcmp(s->key, "compile-commands") != 0)
    ok = nf_bad_input(error, "it has no value");
  else if (strcmp(s->key, "file") == 0)
    nf_set_text(&o->asked.file, text);
  else if (strcmp(s->key, "function") == 0)
    nf_set_text(&o->asked.function, text);
  else if (strcmp(s->key, "compile-commands") == 0)
    nf_set_text(&o->asked.compile_commands, text);
  else if (strcmp(s->key, "known") == 0)
    nf_words_extend(&o->known, &s->values);
  else if (nf_option_named(s->key) < OPTION_COUNT)
    ok = nf_option_apply(o, nf_option_named(s->key), text, error);
  if (strcmp(s->key, "call") == 0)
    o->asked.call_origin = (nf_origin){NF_PROJECT_FILE, s->line};
  free(text);
  return ok || nf_failed_in(error, NF_PROJECT_FILE ": line %d: \"%s\"", s->line, s->key);
}

// A target's own settings take the place of the project's, but flags and known findings add up.
static bool take_all(nf_options *o, const nf_project_keys *defaults, const nf_project_keys *own,
                     nf_error *error) {
  bool ok = true;
  for (const nf_project_key *s = defaults->items; s < defaults->items + defaults->count; s++)
    if (strcmp(s->key, "targets") != 0 &&
        (!nf_project_find(own, s->key) || is_flags(s->key) || strcmp(s->key, "known") == 0))
      ok = ok && take(o, s, error);
  for (int i = 0; i < own->count; i++)
    ok = ok && take(o, &own->items[i], error);
  return ok && (o->asked.file || nf_bad_input(error, NF_PROJECT_FILE " gives it no \"file\"")) &&
         (!o->asked.function || !nf_project_find(own, "call") ||
          nf_bad_input(error, NF_PROJECT_FILE " gives it both a \"function\" and a \"call\""));
}

// Applies the command line's options. NF_EXIT_CANNOT_TEST means that --op or --dtype rule `t` out.
static bool overlay(nf_target_desc *t, const nf_target_desc *asked, nf_error *error) {
  nf_setup *own = &t->setup;
  const nf_setup *given = &asked->setup;
  if (!own->limits.dtypes && (t->call || t->function))
    own->limits.dtypes = nf_bit(NF_F32);
  nf_words_extend(&t->cflags, &asked->cflags);
  nf_words_extend(&t->ldflags, &asked->ldflags);
  nf_set_text(&t->asked_contract,
              asked->asked_contract ? asked->asked_contract : t->asked_contract);
  nf_set_text(&t->asked_device, asked->asked_device ? asked->asked_device : t->asked_device);
  for (int i = 0; i < NF_HELPER_COUNT; i++)
    if (asked->helpers[i])
      nf_set_text(&t->helpers[i], asked->helpers[i]);
  if (given->limits.signature.id)
    own->limits.signature = given->limits.signature;
  if (given->limits.outputs)
    own->limits.outputs = given->limits.outputs;
  if (given->worker.index_type.bits)
    own->worker.index_type = given->worker.index_type;
  if (given->worker.value_type.is_set)
    own->worker.value_type = given->worker.value_type;
  own->worker.timeout = given->worker.timeout > 0 ? given->worker.timeout : own->worker.timeout;
  own->worker.is_sanitized = given->worker.is_sanitized;
  own->worker.is_backward |= given->worker.is_backward;
  own->races = given->races;
  own->judge = given->judge;
  own->limits.takes |= given->limits.takes;
  own->contract.rtol = given->contract.rtol.is_set ? given->contract.rtol : own->contract.rtol;
  own->contract.atol = given->contract.atol.is_set ? given->contract.atol : own->contract.atol;
  return nf_limits_narrow(&own->limits, &given->limits, error);
}

static bool load_known(nf_project *project, const nf_words *paths, nf_known *known,
                       nf_error *error) {
  for (int i = 0; i < paths->count; i++) {
    const bool is_read = nf_words_have(&project->known, paths->items[i]);
    // A file that does not exist yet is no error: `nanfuzz accept` will create it.
    if (!is_read && nf_is_file(paths->items[i]) && !nf_known_load(known, paths->items[i], error))
      return false;
    nf_words_add(&project->known, "%s", paths->items[i]);
  }
  return true;
}

static bool add_target(nf_project *project, const nf_project_keys *own, const nf_target_desc *asked,
                       const char *device, nf_catalog *catalog, nf_known *known, nf_error *error) {
  nf_options o = {0};
  nf_target_desc *t = &o.asked;
  bool ok = take_all(&o, &project->file->defaults, own, error);
  if (ok && !overlay(t, asked, error)) {
    ok = error->status == NF_EXIT_CANNOT_TEST;
  } else if (ok) {
    char *selector = nf_sprintf("%s%s%s%s", t->file, t->function ? ":" : "",
                                t->function ? t->function : "", device);
    nf_target_select(t, selector);
    nf_set_text(&t->name, own->name);
    free(selector);
    ok = load_known(project, &o.known, known, error) && nf_resolve(catalog, t, error);
  }
  nf_options_free(&o);
  return ok || nf_failed_in(error, "%s", own->name);
}

bool nf_project_add(nf_project *project, const char *operand, const nf_target_desc *asked,
                    nf_catalog *catalog, nf_known *known, nf_error *error) {
  const int group = catalog->groups, first = catalog->count;
  const bool has_call = catalog->has_call, has_function = catalog->has_function;
  for (int i = 0; i < project->file->count; i++) {
    const nf_project_keys *own = &project->file->targets[i];
    catalog->groups = group;
    if (names(operand, own->name) &&
        !add_target(project, own, asked, operand + strcspn(operand, "@"), catalog, known, error))
      return false;
  }
  catalog->groups = group + 1;
  catalog->has_call = has_call; // --call does not apply to a project's targets
  catalog->has_function = has_function;
  project->is_used = true;
  return catalog->count > first ||
         nf_cannot_test(error, "--op and --dtype leave none of the project's targets; they only "
                               "choose among those that a target's `op` and `dtype` list");
}

const char *nf_project_known(const nf_project *project) {
  return project->file ? nf_project_text(&project->file->defaults, "known") : NULL;
}

void nf_project_free(nf_project *project) {
  nf_project_file_free(project->file);
  nf_words_free(&project->known);
}
