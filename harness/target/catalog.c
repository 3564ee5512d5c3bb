#include "harness/target/catalog.h"

#include "harness/base/files.h"
#include "harness/target/testee.h"

// NAME, FILE or FILE:FUNCTION, with an optional @DEVICE. The parts point into `name`'s copy.
typedef struct {
  char *name; // without the device
  char *file;
  const char *function, *device;
} target_text;

static target_text split(const char *target) {
  target_text t = {.name = nf_strdup(target)};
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
  target_text t = split(target);
  bool result = t.function != NULL;
  free(t.name);
  free(t.file);
  return result;
}

const char *nf_catalog_work(nf_catalog *catalog, nf_error *error) {
  if (!catalog->work) {
    const char *temporary = getenv("TMPDIR");
    char *folder = nf_absolute(temporary && *temporary ? temporary : "/tmp");
    char *prefix = nf_sprintf("%s/nanfuzz-", folder);
    catalog->work = nf_make_unique_folder(prefix, error);
    free(folder);
    free(prefix);
  }
  return catalog->work;
}

// Takes over `name`.
static nf_testee *add(nf_catalog *catalog, char *name) {
  catalog->items =
      nf_realloc(catalog->items, (size_t)(catalog->count + 1) * sizeof *catalog->items);
  catalog->items[catalog->count] = (nf_testee){.name = name, .group = catalog->groups};
  return &catalog->items[catalog->count++];
}

static void drop_last(nf_catalog *catalog) { nf_testee_free(&catalog->items[--catalog->count]); }

static void set_entry(nf_testee *testee, const char *module, nf_entry_kind kind,
                      const char *entry) {
  nf_host_setup *setup = &testee->subject.setup;
  nf_copy_text(setup->module, sizeof setup->module, module);
  nf_copy_text(setup->entry, sizeof setup->entry, entry);
  setup->entry_kind = kind;
}

static bool has_prefix(const char *name, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(name, prefix, length) == 0 && (!name[length] || name[length] == '/');
}

static nf_source copy_source(const nf_source *source) {
  nf_source copy = {.language = source->language,
                    .folder = nf_strdup(source->folder),
                    .is_bundled = source->is_bundled};
  copy.path = source->path ? nf_strdup(source->path) : NULL;
  copy.arch = source->arch ? nf_strdup(source->arch) : NULL;
  nf_words_extend(&copy.cflags, &source->cflags);
  nf_words_extend(&copy.ldflags, &source->ldflags);
  return copy;
}

// Adds each target of a module whose name, FAMILY/ENTRY, begins with `prefix`. Those that the
// user's choices rule out are left out, unless that is all of them.
static bool add_entries(nf_catalog *catalog, const char *family, const char *prefix,
                        const char *module, const json_t *entries, const nf_source *source,
                        const nf_placement *placement, nf_error *error) {
  const int first = catalog->count;
  nf_error_set(error, NF_EXIT_BAD_INPUT, "there is no such target; `nanfuzz targets` lists them");
  for (size_t i = 0; i < json_array_size(entries); i++) {
    const json_t *description = json_array_get(entries, i);
    const char *entry = json_string_value(json_object_get(description, "name"));
    nf_testee *testee = add(catalog, nf_sprintf("%s/%s", family, entry));
    testee->source = copy_source(source);
    set_entry(testee, module, NF_ENTRY_PLUGIN, entry);
    bool uses_cuda = json_integer_value(json_object_get(description, "flags")) & NF_USES_CUDA;
    if (!has_prefix(testee->name, prefix)) {
      drop_last(catalog);
    } else if (uses_cuda != (placement->device != NF_CPU || source->language == NF_CUDA)) {
      nf_error_set(error, NF_EXIT_CANNOT_TEST,
                   uses_cuda ? "it uses CUDA, and needs a GPU"
                             : "it does not declare NF_USES_CUDA");
      testee->unavailable = nf_strdup(error->text);
    } else if (!nf_testee_describe(testee, description, catalog->choices, placement, error)) {
      drop_last(catalog);
      if (error->status == NF_EXIT_BAD_INPUT)
        return false;
    }
  }
  return catalog->count > first;
}

// A family is a folder of lib/nanfuzz/targets: its sources, and for each of cpu and cuda either a
// module, or a note that says why there is none.
static bool add_bundled(nf_catalog *catalog, const target_text *t, nf_error *error) {
  char *family = nf_sprintf("targets/%.*s", (int)strcspn(t->name, "/"), t->name);
  nf_source source = {.language = NF_CUDA, .folder = nf_own_path(family), .is_bundled = true};
  nf_placement placement;
  bool ok =
      (t->name[0] && nf_is_folder(source.folder)) ||
      nf_bad_input(error, "there is no such file or bundled target; `nanfuzz targets` lists them");
  ok = ok && nf_place(t->device, true, &catalog->gpus, &placement, error);
  if (ok) {
    const char *kind = placement.device == NF_CPU ? "cpu" : "cuda";
    char *module = nf_sprintf("%s/%s.so", source.folder, kind);
    char *note = nf_sprintf("%s/%s.missing", source.folder, kind);
    source.arch = placement.arch ? nf_strdup(placement.arch) : NULL;
    json_t *entries = nf_is_file(module) ? nf_host_ask("describe", module, error) : NULL;
    if (!nf_is_file(module)) {
      char *reason = nf_read_file(note, 1 << 20, NULL, error);
      nf_error_set(error, NF_EXIT_CANNOT_TEST, "%s",
                   reason ? reason : "its module is not installed");
      free(reason);
    }
    ok = entries && add_entries(catalog, nf_base_name(family), t->name, module, entries, &source,
                                &placement, error);
    json_decref(entries);
    free(module);
    free(note);
  }
  free(family);
  nf_source_free(&source);
  return ok;
}

static bool describes_cuda(const json_t *entries) {
  return json_integer_value(json_object_get(json_array_get(entries, 0), "flags")) & NF_USES_CUDA;
}

static bool add_plugin(nf_catalog *catalog, const target_text *t, const char *module,
                       const nf_source *source, nf_placement placement, nf_error *error) {
  if (source->language != NF_BINARY && !nf_compile_plugin(source, module, error))
    return false;
  json_t *entries = nf_host_ask("describe", module, error);
  bool ok = entries && (source->language == NF_CUDA || nf_place(t->device, describes_cuda(entries),
                                                                &catalog->gpus, &placement, error));
  ok = ok && add_entries(catalog, t->file, t->name, module, entries, source, &placement, error);
  json_decref(entries);
  return ok;
}

static bool check_function_choices(const nf_choices *choices, nf_error *error) {
  if (__builtin_popcount(choices->ops) != 1)
    return nf_bad_input(error,
                        "a function needs one --op: max, min, argmax, argmin, maxloc or minloc");
  return __builtin_popcount(choices->dtypes) <= 1 ||
         nf_bad_input(error, "a function takes one --dtype");
}

static bool add_function(nf_catalog *catalog, const target_text *t, const char *module,
                         nf_source *source, const nf_placement *placement, nf_error *error) {
  const nf_choices *choices = catalog->choices;
  const unsigned dtypes = choices->dtypes ? choices->dtypes : NF_DTYPE_F32;
  const bool is_binary = source->language == NF_BINARY;
  if (placement->device != NF_CPU && source->language != NF_CUDA && !is_binary)
    return nf_cannot_test(error, "a .c or .cpp function runs on the CPU only");
  nf_testee *testee = add(catalog, nf_strdup(t->name));
  testee->source = *source;
  *source = (nf_source){0};
  set_entry(testee, module, is_binary ? NF_ENTRY_ROWS : NF_ENTRY_ADAPTER,
            is_binary ? t->function : "nanfuzz_adapter");
  json_t *description = json_pack("{sisi}", "ops", choices->ops, "dtypes", dtypes);
  bool ok = nf_testee_describe(testee, description, choices, placement, error) &&
            nf_compile_function(&testee->source, t->function, (nf_dtype)__builtin_ctz(dtypes),
                                module, error);
  json_decref(description);
  if (!ok)
    drop_last(catalog);
  return ok;
}

static bool add_file(nf_catalog *catalog, const target_text *t, nf_error *error) {
  const nf_choices *choices = catalog->choices;
  nf_source source;
  nf_placement placement;
  bool ok = nf_source_open(&source, t->file, &choices->cflags, &choices->ldflags, error) &&
            (!t->function || check_function_choices(choices, error)) &&
            nf_place(t->device, source.language == NF_CUDA, &catalog->gpus, &placement, error) &&
            nf_catalog_work(catalog, error);
  if (ok) {
    if (placement.arch && (source.language == NF_CUDA || source.language == NF_BINARY))
      source.arch = nf_strdup(placement.arch);
    char *module = source.language == NF_BINARY
                       ? nf_strdup(source.path)
                       : nf_sprintf("%s/%d.so", catalog->work, catalog->groups);
    ok = t->function ? add_function(catalog, t, module, &source, &placement, error)
                     : add_plugin(catalog, t, module, &source, placement, error);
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
  target_text t = split(target);
  if (!t.device)
    t.device = catalog->choices->device;
  if (!t.function)
    trim_to_file(t.file);
  for (size_t end = strlen(t.name); end > 1 && t.name[end - 1] == '/'; end--)
    t.name[end - 1] = '\0';
  bool ok = strchr(t.file, '.') ? add_file(catalog, &t, error) : add_bundled(catalog, &t, error);
  if (!ok && error->status == NF_EXIT_CANNOT_TEST) {
    add(catalog, nf_strdup(t.name))->unavailable = nf_strdup(error->text);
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
    drop_last(catalog);
  if (catalog->work)
    nf_remove_tree(catalog->work);
  free(catalog->work);
  free(catalog->items);
  json_decref(catalog->gpus);
}
