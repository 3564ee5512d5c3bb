// A family is a folder of lib/nanfuzz/targets. family.json gives its language, what its repros
// link, and how to get its library. It holds targets.py; or its sources, and for each of cpu, ptx
// and cuda either a module, or a note that says why there is none.
#include "harness/base/files.h"
#include "harness/target/catalog.h"
#include "harness/target/entries.h"
#include "harness/target/launcher.h"
#include "harness/target/toolkit.h"

#include <string.h>

static bool has_module(const nf_source *source, const char *kind) {
  char *path = nf_sprintf("%s/%s.so", source->folder, kind);
  const bool found = nf_is_file(path);
  free(path);
  return found;
}

// The PTX runner's module; unless the source runner's is asked for, or is the only one, or the only
// one whose repros can be built here.
static const char *cpu_kind(const nf_source *source, nf_runner asked) {
  if (source->language != NF_CUDA || asked == NF_SOURCE_RUNNER)
    return "cpu";
  char *nvcc = nf_find_nvcc();
  const bool has_both = nvcc && has_module(source, "ptx");
  free(nvcc);
  return asked == NF_PTX_RUNNER || has_both || !has_module(source, "cpu") ? "ptx" : "cpu";
}

// NULL if there is none for this device.
static char *find_module(nf_catalog *catalog, const nf_target_text *t, nf_source *source,
                         nf_error *error) {
  if (source->language == NF_PYTHON)
    return nf_sprintf("%s/targets.py", source->folder);
  nf_placement placement;
  if (!nf_place(t->device, source->language == NF_CUDA, &catalog->gpus, &placement, error))
    return NULL;
  const bool on_gpu = placement.device != NF_CPU;
  const char *kind = on_gpu ? "cuda" : cpu_kind(source, catalog->choices->runner);
  char *module = nf_sprintf("%s/%s.so", source->folder, kind);
  source->on_ptx = strcmp(kind, "ptx") == 0;
  source->arch = on_gpu ? nf_strdup(placement.arch) : NULL;
  if (!nf_is_file(module)) {
    char *note = nf_sprintf("%s/%s.missing", source->folder, kind);
    char *reason = nf_read_file(note, 1 << 20, NULL, error);
    nf_error_set(error, NF_EXIT_CANNOT_TEST, "%s", reason ? reason : "its module is not installed");
    free(reason);
    free(note);
  } else if (nf_choose_launcher(source, catalog->choices->sanitizes, on_gpu, error)) {
    return module;
  }
  free(module);
  return NULL;
}

bool nf_add_family(nf_catalog *catalog, const nf_target_text *t, nf_error *error) {
  char *name = nf_sprintf("targets/%.*s", (int)strcspn(t->name, "/"), t->name);
  nf_source source = {.folder = nf_own_path(name), .is_bundled = true};
  char *path = nf_sprintf("%s/family.json", source.folder), *module = NULL;
  json_t *family = nf_record_load(path, error);
  const char *language = nf_text_at(family, "language"), *get = nf_text_at(family, "get");
  source.language = strcmp(language, "python") == 0 ? NF_PYTHON
                    : strcmp(language, "cuda") == 0 ? NF_CUDA
                                                    : NF_CXX;
  bool ok = (family ||
             nf_bad_input(
                 error, "there is no such file or bundled target; `nanfuzz targets` lists them")) &&
            nf_words_split(&source.ldflags, nf_text_at(family, "ldflags"), error) &&
            (module = find_module(catalog, t, &source, error)) &&
            nf_add_entries(catalog, t, nf_base_name(name), module, &source, error);
  if (!ok && module && nf_starts_with(error->text, "cannot load it")) {
    char *cause = nf_strdup(error->text);
    nf_error_set(error, NF_EXIT_CANNOT_TEST, "%s%s%s", cause, *get ? "; to get it: " : "", get);
    free(cause);
  }
  json_decref(family);
  nf_source_free(&source);
  free(name);
  free(path);
  free(module);
  return ok;
}
