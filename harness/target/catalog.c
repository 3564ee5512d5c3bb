#include "harness/target/catalog.h"

#include "harness/base/files.h"
#include "harness/target/compile_commands.h"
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

// The project's own flags come first, so that the user's can override them.
static bool add_recorded_flags(nf_source *source, const nf_choices *choices, nf_error *error) {
  const char *database = choices->compile_commands ? choices->compile_commands
                         : choices->call           ? nf_find_compile_commands()
                                                   : NULL;
  nf_words flags = {0};
  const bool ok =
      !database || !*database || source->language >= NF_OPENCL ||
      nf_add_recorded_flags(&flags, database, source->path, source->language == NF_CUDA, error);
  nf_words_extend(&flags, &source->cflags);
  nf_words_free(&source->cflags);
  source->cflags = flags;
  return ok;
}

static bool place(nf_catalog *catalog, const nf_target_text *t, nf_source *source,
                  nf_placement *placement, nf_error *error) {
  const nf_choices *choices = catalog->choices;
  if (source->language != NF_OPENCL)
    return nf_place(t->device, source->language == NF_CUDA, &catalog->gpus, placement, error);
  if (t->function || !choices->call)
    return nf_bad_input(error,
                        "a .cl file takes a --call, such as 'NAME<<<rows, 64>>>(x, value, n)'");
  if (choices->sanitizes || choices->judge >= NF_JUDGE_ON_DEVICE)
    return nf_cannot_test(error, "OpenCL has no %s",
                          choices->sanitizes ? "--sanitize" : "--judge device");
  if (!nf_place_opencl(t->device, &catalog->opencl_devices, placement, error))
    return false;
  source->opencl_device = nf_strdup(placement->name);
  return true;
}

static bool add_file(nf_catalog *catalog, const nf_target_text *t, nf_error *error) {
  const nf_choices *choices = catalog->choices;
  const char *call = t->function ? NULL : choices->call;
  nf_source source;
  nf_placement placement;
  nf_mask ops = 0;
  bool ok = nf_source_open(&source, t->file, call, &choices->cflags, &choices->ldflags, error) &&
            add_recorded_flags(&source, choices, error);
  const bool is_function = call || (t->function && source.language != NF_PYTHON);
  catalog->has_call |= call != NULL;
  catalog->has_function |= is_function;
  ok = ok && (!is_function || nf_choose_ops(choices, call, source.language, &ops, error)) &&
       place(catalog, t, &source, &placement, error) && nf_catalog_work(catalog, error);
  if (ok && source.language == NF_PYTHON) {
    ok = call ? nf_add_triton_call(catalog, t, ops, &source, error)
              : nf_add_entries(catalog, t, t->file, source.path, &source, error);
  } else if (ok) {
    if (placement.arch && (source.language == NF_CUDA || source.language == NF_BINARY))
      source.arch = nf_strdup(placement.arch);
    char *module = source.language == NF_BINARY
                       ? nf_strdup(source.path)
                       : nf_sprintf("%s/%d.so", catalog->work, catalog->modules++);
    ok = nf_choose_runner(&source, choices->runner, error) &&
         nf_choose_launcher(&source, choices->sanitizes, placement.device != NF_CPU, error);
    if (is_function)
      ok = ok && nf_add_function(catalog, t, ops, module, &source, &placement, error);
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
  const int first = catalog->count;
  if (!t.device)
    t.device = catalog->choices->device;
  if (!t.function)
    trim_to_file(t.file);
  for (size_t end = strlen(t.name); end > 1 && t.name[end - 1] == '/'; end--)
    t.name[end - 1] = '\0';
  bool ok = strchr(t.file, '.') ? add_file(catalog, &t, error) : nf_add_family(catalog, &t, error);
  for (int i = first; ok && i < catalog->count; i++)
    ok = catalog->items[i].unavailable || nf_add_reference(catalog, i, error);
  if (!ok && error->status == NF_EXIT_CANNOT_TEST) {
    while (catalog->count > first && catalog->choices->reference)
      nf_catalog_drop_last(catalog);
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

bool nf_catalog_add_as(nf_catalog *catalog, const char *target, const char *name,
                       const nf_choices *choices, nf_error *error) {
  const nf_choices *usual = catalog->choices;
  const int first = catalog->count;
  nf_target_text t = split(target);
  catalog->choices = choices;
  const bool ok = nf_catalog_add(catalog, target, error);
  catalog->choices = usual;
  for (int i = first; ok && i < catalog->count; i++) {
    nf_target_desc *added = &catalog->items[i];
    char *renamed = nf_sprintf(
        "%s%s", name, nf_starts_with(added->name, t.name) ? added->name + strlen(t.name) : "");
    free(added->name);
    added->name = renamed;
  }
  free(t.name);
  free(t.file);
  return ok || nf_failed_in(error, "%s", name);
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
    nf_target_free(&catalog->sides[i]);
  free(catalog->sides);
  if (catalog->work)
    nf_remove_tree(catalog->work);
  free(catalog->work);
  free(catalog->items);
  json_decref(catalog->gpus);
  json_decref(catalog->opencl_devices);
}
