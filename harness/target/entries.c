// The targets that a plug-in lists, in C or in Python.
#include "harness/target/entries.h"

#include "harness/target/launcher.h"

#include <string.h>

static bool has_prefix(const char *name, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(name, prefix, length) == 0 && (!name[length] || name[length] == '/');
}

// CUDA source has its device already, as it was compiled for one. A Python target may run on
// either; it says why not, where it does not.
static bool place(nf_catalog *catalog, const nf_target_text *t, const json_t *description,
                  nf_source *source, nf_placement *placement, nf_error *error) {
  const bool is_python = source->language == NF_PYTHON;
  const bool uses_cuda = is_python ? !*nf_text_at(description, "not_on_cuda")
                                   : nf_integer_at(description, "flags") & NF_USES_CUDA;
  if (!nf_place(t->device, uses_cuda || source->language == NF_CUDA, &catalog->gpus, placement,
                error))
    return false;
  const bool on_gpu = placement->device != NF_CPU;
  if (!is_python)
    return uses_cuda == (on_gpu || source->language == NF_CUDA) ||
           nf_cannot_test(error, uses_cuda
                                     ? "it uses CUDA, and needs a GPU"
                                     : "it runs on the CPU: it does not declare NF_USES_CUDA");
  const char *reason = nf_text_at(description, on_gpu ? "not_on_cuda" : "not_on_cpu");
  return *reason ? nf_cannot_test(error, "%s", reason)
                 : nf_choose_launcher(source, catalog->choices->sanitizes, on_gpu, error);
}

static bool has_namesake(const json_t *entries, size_t which) {
  for (size_t i = 0; i < which; i++)
    if (json_equal(json_object_get(json_array_get(entries, i), "name"),
                   json_object_get(json_array_get(entries, which), "name")))
      return true;
  return false;
}

static bool check_python_op(const nf_choices *choices, nf_error *error) {
  if (nf_bit_count(choices->ops) > 1)
    return nf_bad_input(error, "a Python function does exactly one op, and --op names several");
  return choices->ops || nf_lacks_op("a function needs one --op", error);
}

bool nf_add_entries(nf_catalog *catalog, const nf_target_text *t, const char *family,
                    const char *module, nf_source *source, nf_error *error) {
  const bool is_python = source->language == NF_PYTHON;
  const int first = catalog->count;
  if (is_python && !nf_choose_launcher(source, false, false, error))
    return false;
  // compute-sanitizer wants a program that uses CUDA.
  json_t *entries =
      nf_worker_ask(strstr(source->launcher, "compute-sanitizer") ? "" : source->launcher,
                    "describe", module, t->function, error);
  bool ok = entries != NULL;
  if (ok)
    nf_error_set(error, NF_EXIT_BAD_INPUT, "there is no such target; `nanfuzz targets` lists them");
  for (size_t i = 0; ok && i < json_array_size(entries); i++) {
    json_t *description = json_array_get(entries, i);
    const char *entry = nf_text_at(description, "name");
    nf_target_desc *target = nf_catalog_append(catalog, t->function || source->is_call
                                                            ? nf_strdup(t->name)
                                                            : nf_sprintf("%s/%s", family, entry));
    nf_placement placement;
    target->source = nf_source_copy(source);
    nf_target_set_entry(target, module, is_python ? NF_ENTRY_PYTHON : NF_ENTRY_PLUGIN, entry);
    if (!json_object_get(description, "ops")) { // a plain function, of which only the user knows
      catalog->has_python_function = true;
      json_object_set_new(
          description, "takes",
          json_integer(nf_integer_at(description, "takes") | (json_int_t)catalog->choices->takes));
      json_object_set_new(description, "outputs",
                          json_integer((json_int_t)catalog->choices->outputs));
      json_object_set_new(description, "ops",
                          json_integer(nf_bit_count(catalog->choices->ops) == 1
                                           ? (json_int_t)catalog->choices->ops
                                           : 0));
      json_object_set_new(description, "dtypes",
                          json_integer(catalog->choices->dtypes
                                           ? (json_int_t)catalog->choices->dtypes
                                           : NF_DTYPE_F32));
    }
    if (!nf_integer_at(description, "ops") || has_namesake(entries, i)) {
      ok = has_namesake(entries, i) ? nf_bad_input(error, "two of its targets are named %s", entry)
                                    : check_python_op(catalog->choices, error);
    } else if (!has_prefix(target->name, t->name)) {
      nf_catalog_drop_last(catalog);
    } else if (!place(catalog, t, description, &target->source, &placement, error)) {
      target->unavailable = nf_strdup(error->text);
      ok = error->status != NF_EXIT_BAD_INPUT;
    } else if (!nf_target_describe(target, description, catalog->choices, &placement, error)) {
      nf_catalog_drop_last(catalog);
      ok = error->status != NF_EXIT_BAD_INPUT;
    }
  }
  json_decref(entries);
  return ok && catalog->count > first;
}
