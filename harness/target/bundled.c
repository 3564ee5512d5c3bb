#include "harness/target/bundled.h"

#include "harness/base/files.h"
#include "harness/target/compile.h"
#include "harness/target/entries.h"
#include "harness/target/launcher.h"
#include "harness/target/placement.h"
#include "harness/target/toolkit.h"

#include <stdlib.h>

bool nf_find_built_module(nf_catalog *catalog, nf_target_desc *t, nf_error *error) {
  char *prebuilt = nf_sprintf("%s.%s.so", t->prebuilt, t->arch ? "gpu" : "cpu");
  const bool is_prebuilt = nf_is_file(prebuilt);
  char *fresh = is_prebuilt ? NULL : nf_catalog_new_path(catalog, "so", error);
  nf_copy_text(t->setup.worker.module, sizeof t->setup.worker.module,
               is_prebuilt ? prebuilt
               : fresh     ? fresh
                           : "");
  free(prebuilt);
  free(fresh);
  return is_prebuilt || (*t->setup.worker.module && nf_compile_is_cached(t, &t->inputs));
}

static bool build_module(nf_catalog *catalog, nf_target_desc *t, nf_error *error) {
  if (nf_find_built_module(catalog, t, error))
    return true;
  if (!*t->setup.worker.module || !nf_require_nvcc(error))
    return false;
  if (catalog->only_lists)
    return nf_cannot_test(
        error, "it is compiled when it is first named, as in `nanfuzz targets %s`", t->file);
  char *line = nf_sprintf("compiling %s for %s; this is done once, and can take minutes",
                          t->selector, t->gpu ? t->gpu : "the CPU runner");
  catalog->say(line, catalog->context);
  free(line);
  const bool ok = nf_compile(t, &t->inputs, error);
  error->status = NF_EXIT_CANNOT_TEST; // no fault of the user's
  return ok;
}

// Whether the selector needs this module. A target that no module lists is in the one with no list.
static bool is_needed(const json_t *modules, const json_t *module, const nf_target_desc *t) {
  const char *entry = t->selector + strlen(t->file);
  for (size_t i = 0; *entry && i < json_array_size(modules); i++)
    if (json_object_get(json_object_get(json_array_get(modules, i), "targets"), entry + 1))
      return json_array_get(modules, i) == module;
  return !*entry || !json_object_size(json_object_get(module, "targets"));
}

static void choose_module(nf_target_desc *t, const json_t *module) {
  const json_t *inputs = json_object_get(module, "inputs");
  free(t->prebuilt);
  t->prebuilt = nf_sprintf("%s/%s", t->folder, nf_text_at(module, "name"));
  nf_words_free(&t->inputs);
  nf_add_own_path(&t->inputs, "-I", "include");
  for (size_t i = 0; i < json_array_size(inputs); i++) {
    const char *word = json_string_value(json_array_get(inputs, i));
    nf_words_add(&t->inputs, *word == '-' ? "%.0s%s" : "%s/%s", t->folder, word);
  }
}

// `get` says how to get the family's library, for when its module cannot be built or loaded.
static bool add_module(nf_catalog *catalog, nf_target_desc *t, const char *get, nf_error *error) {
  char *module = NULL;
  if (t->language == NF_PYTHON)
    module = nf_sprintf("%s.py", t->prebuilt);
  else if (build_module(catalog, t, error))
    module = nf_strdup(t->setup.worker.module);
  json_t *entries = module ? nf_list_entries(t, module, error) : NULL;
  if (!entries && module) // a bundled module that does not load is no fault of the user's
    error->status = NF_EXIT_CANNOT_TEST;
  if (!entries && *get && (module || !catalog->only_lists)) {
    char *cause = nf_strdup(error->text);
    nf_error_set(error, NF_EXIT_CANNOT_TEST, "%s; to get it: %s", cause, get);
    free(cause);
  }
  const bool ok = entries && nf_add_entries(catalog, t, module, entries, error);
  free(module);
  return ok;
}

static bool open_family(nf_catalog *catalog, nf_target_desc *t, const json_t *family,
                        nf_error *error) {
  const char *language = nf_text_at(family, "language"), *library = nf_text_at(family, "library");
  t->language = strcmp(language, "python") == 0 ? NF_PYTHON
                : strcmp(language, "cuda") == 0 ? NF_CUDA
                                                : NF_CXX;
  nf_set_text(&t->prebuilt, t->folder);
  nf_set_text(&t->call, NULL);
  nf_words_free(&t->cflags);
  nf_words_free(&t->ldflags);
  if (t->language == NF_PYTHON)
    return true;
  if (!nf_place(catalog, t, t->language == NF_CUDA, error))
    return false;
  if (t->gpu && t->language != NF_CUDA)
    return nf_cannot_test(error, "it runs on the CPU only");
  if (*library && !t->gpu)
    return nf_cannot_test(error, "%s needs an NVIDIA GPU", library);
  if (*library)
    nf_words_add(&t->ldflags, "-l%s", library);
  return nf_choose_launcher(t, t->setup.worker.is_sanitized, error);
}

bool nf_add_family(nf_catalog *catalog, nf_target_desc *t, nf_error *error) {
  t->file[strcspn(t->file, "/")] = '\0';
  char *name = nf_sprintf("targets/%s", t->file);
  t->folder = nf_own_path(name);
  char *path = nf_sprintf("%s/family.json", t->folder);
  json_t *family = nf_record_load(path, error), *modules = json_object_get(family, "modules");
  bool ok =
      family ? open_family(catalog, t, family, error)
             : nf_bad_input(
                   error, "there is no such file or bundled target; `nanfuzz targets` lists them");
  for (size_t i = 0; ok && i < json_array_size(modules); i++) {
    choose_module(t, json_array_get(modules, i));
    ok = !is_needed(modules, json_array_get(modules, i), t) ||
         add_module(catalog, t, nf_text_at(family, "get"), error);
  }
  json_decref(family);
  free(name);
  free(path);
  return ok;
}
