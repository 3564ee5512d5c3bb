#include "harness/target/catalog.h"

#include "harness/base/files.h"
#include "harness/target/entries.h"
#include "harness/target/launcher.h"

static nf_target_text split(const char *target) {
  nf_target_text t = {.name = nf_strdup(target)};
  char *at = strrchr(t.name, '@');
  if (at && !strpbrk(at, "/.")) {
    *at = '\0';
    t.device = at + 1;
  }
  t.file = nf_strdup(t.name);
  for (char *colon = strchr(nf_base_name(t.file), ':'); colon && !t.function;
       colon = strchr(colon + 1, ':')) {
    *colon = '\0';
    if (strchr(nf_base_name(t.file), '.'))
      t.function = colon + 1;
    else
      *colon = ':';
  }
  return t;
}

bool nf_names_function(const char *target) {
  nf_target_text t = split(target);
  bool result = t.function != NULL;
  free(t.name);
  free(t.file);
  return result;
}

nf_testee *nf_catalog_append(nf_catalog *catalog, char *name) {
  catalog->items =
      nf_realloc(catalog->items, (size_t)(catalog->count + 1) * sizeof *catalog->items);
  catalog->items[catalog->count] = (nf_testee){.name = name, .group = catalog->groups};
  return &catalog->items[catalog->count++];
}

void nf_catalog_drop_last(nf_catalog *catalog) {
  nf_testee_free(&catalog->items[--catalog->count]);
}

// A Python function may declare its own.
static bool check_function_choices(const nf_choices *choices, nf_language language,
                                   nf_error *error) {
  return language == NF_PYTHON || (nf_check_function_op(choices, error) &&
                                   (__builtin_popcount(choices->dtypes) <= 1 ||
                                    nf_bad_input(error, "a function takes one --dtype")));
}

static bool add_function(nf_catalog *catalog, const nf_target_text *t, const char *module,
                         nf_source *source, const nf_placement *placement, nf_error *error) {
  const nf_choices *choices = catalog->choices;
  const unsigned dtypes = choices->dtypes ? choices->dtypes : NF_DTYPE_F32;
  const bool is_binary = source->language == NF_BINARY;
  if (placement->device != NF_CPU && source->language != NF_CUDA && !is_binary)
    return nf_cannot_test(error, "a .c or .cpp function runs on the CPU only");
  nf_testee *testee = nf_catalog_append(catalog, nf_strdup(t->name));
  testee->source = *source;
  *source = (nf_source){0};
  nf_testee_set_entry(testee, module, is_binary ? NF_ENTRY_ROWS : NF_ENTRY_ADAPTER,
                      is_binary ? t->function : "nanfuzz_adapter");
  json_t *description = json_pack("{sisi}", "ops", choices->ops, "dtypes", dtypes);
  bool ok = nf_testee_describe(testee, description, choices, placement, error) &&
            nf_compile_function(&testee->source, t->function, (nf_dtype)__builtin_ctz(dtypes),
                                module, error);
  json_decref(description);
  if (!ok)
    nf_catalog_drop_last(catalog);
  return ok;
}

static bool add_file(nf_catalog *catalog, const nf_target_text *t, nf_error *error) {
  const nf_choices *choices = catalog->choices;
  nf_source source;
  nf_placement placement;
  bool ok = nf_source_open(&source, t->file, &choices->cflags, &choices->ldflags, error) &&
            (!t->function || check_function_choices(choices, source.language, error)) &&
            nf_place(t->device, source.language == NF_CUDA, &catalog->gpus, &placement, error) &&
            nf_catalog_work(catalog, error);
  if (ok && source.language == NF_PYTHON) {
    ok = nf_add_entries(catalog, t, t->file, source.path, &source, error);
  } else if (ok) {
    if (placement.arch && (source.language == NF_CUDA || source.language == NF_BINARY))
      source.arch = nf_strdup(placement.arch);
    char *module = source.language == NF_BINARY
                       ? nf_strdup(source.path)
                       : nf_sprintf("%s/%d.so", catalog->work, catalog->groups);
    ok = nf_choose_launcher(&source, choices->sanitizes, placement.device != NF_CPU, error);
    if (t->function)
      ok = ok && add_function(catalog, t, module, &source, &placement, error);
    else
      ok = ok && (source.language == NF_BINARY || nf_compile_plugin(&source, module, error)) &&
           nf_add_entries(catalog, t, t->file, module, &source, error);
    free(module);
  }
  nf_source_free(&source);
  return ok;
}

// PLUGIN.cu/ENTRY names one target of a plug-in file.
static void trim_to_file(char *path) {
  for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (nf_is_file(path))
      return;
    *slash = '/';
  }
}

bool nf_catalog_add(nf_catalog *catalog, const char *target, nf_error *error) {
  nf_target_text t = split(target);
  if (!t.device)
    t.device = catalog->choices->device;
  if (!t.function)
    trim_to_file(t.file);
  for (size_t end = strlen(t.name); end > 1 && t.name[end - 1] == '/'; end--)
    t.name[end - 1] = '\0';
  bool ok = strchr(t.file, '.') ? add_file(catalog, &t, error) : nf_add_family(catalog, &t, error);
  if (!ok && error->status == NF_EXIT_CANNOT_TEST) {
    nf_catalog_append(catalog, nf_strdup(t.name))->unavailable = nf_strdup(error->text);
    ok = true;
  }
  if (!ok)
    nf_error_prefix(error, "%s", t.name);
  catalog->groups++;
  free(t.name);
  free(t.file);
  return ok;
}

bool nf_catalog_add_bundled(nf_catalog *catalog, nf_error *error) {
  nf_words families = {0};
  char *folder = nf_own_path("targets");
  bool ok = nf_list_folder(folder, &families, error);
  for (int i = 0; ok && i < families.count; i++)
    ok = nf_catalog_add(catalog, families.items[i], error);
  free(folder);
  nf_words_free(&families);
  return ok;
}

void nf_catalog_free(nf_catalog *catalog) {
  while (catalog->count)
    nf_catalog_drop_last(catalog);
  for (int i = 0; i < catalog->side_count; i++)
    nf_testee_free(&catalog->sides[i]);
  free(catalog->sides);
  if (catalog->work)
    nf_remove_tree(catalog->work);
  free(catalog->work);
  free(catalog->items);
  json_decref(catalog->gpus);
}
