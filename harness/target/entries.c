#include "harness/target/entries.h"

#include "harness/target/ask.h"
#include "harness/target/complete.h"
#include "harness/target/declared.h"
#include "harness/target/function.h"
#include "harness/target/launcher.h"
#include "harness/target/placement.h"

#include <stdlib.h>

static bool has_components(const char *name, const char *prefix) {
  size_t length = strlen(prefix);
  return strncmp(name, prefix, length) == 0 && (!name[length] || name[length] == '/');
}

// Chooses an entry's device. CUDA source keeps the one that it was compiled for. A Python entry can
// use the CPU or a GPU, unless it gives a reason under "not_on_cpu" or "not_on_cuda".
static bool place(nf_catalog *catalog, nf_target_desc *t, const json_t *entry, nf_error *error) {
  const bool is_python = t->language == NF_PYTHON;
  const bool uses_cuda =
      is_python ? !*nf_text_at(entry, "not_on_cuda") : nf_integer_at(entry, "flags") & NF_USES_CUDA;
  if (!nf_place(catalog, t, uses_cuda || t->language == NF_CUDA, error))
    return false;
  const bool on_gpu = t->setup.worker.device != NF_CPU;
  if (!is_python)
    return uses_cuda == (on_gpu || t->language == NF_CUDA) ||
           nf_cannot_test(error, uses_cuda
                                     ? "it uses CUDA, and needs a GPU"
                                     : "it runs on the CPU: it does not declare NF_USES_CUDA");
  const char *reason = nf_text_at(entry, on_gpu ? "not_on_cuda" : "not_on_cpu");
  return *reason ? nf_cannot_test(error, "%s", reason)
                 : nf_choose_launcher(t, t->setup.worker.is_sanitized, error);
}

static bool check_name(const json_t *entries, size_t which, nf_error *error) {
  const char *name = nf_text_at(json_array_get(entries, which), "name");
  for (size_t i = 0; i < which; i++)
    if (strcmp(nf_text_at(json_array_get(entries, i), "name"), name) == 0)
      return nf_bad_input(error, "two of its targets are named %s", name);
  return true;
}

// A plain Python function declares no op or dtype, so these come from the options.
static bool declare_python_function(nf_target_desc *t, nf_target *declared, nf_error *error) {
  nf_limits *asked = &t->setup.limits;
  declared->takes |= asked->takes;
  declared->outputs = asked->outputs;
  asked->dtypes = asked->dtypes ? asked->dtypes : nf_bit(NF_F32);
  if (nf_bit_count(asked->ops) > 1)
    return nf_bad_input(error, "a Python function does exactly one op, and --op names several");
  return asked->ops || nf_lacks_op("a function needs a --signature, or one --op", error);
}

// False only for bad input.
static bool add_entry(nf_catalog *catalog, const nf_target_desc *asked, const char *module,
                      const json_t *entry, nf_error *error) {
  nf_target declared = nf_declared_from_json(entry);
  nf_target_desc *t = nf_catalog_append(catalog, asked);
  nf_target_set_entry(t, module, t->language == NF_PYTHON ? NF_ENTRY_PYTHON : NF_ENTRY_PLUGIN,
                      declared.name);
  if (t->call)
    nf_declare_function(t, &declared);
  else
    t->setup.worker.index_type = (nf_index_type){0};
  if (!t->call && !declared.ops && !declared.op_names) {
    catalog->has_python_function = true;
    if (!declare_python_function(t, &declared, error))
      return false;
  }
  if (!place(catalog, t, entry, error)) {
    t->unavailable = nf_strdup(error->text);
  } else if (nf_target_complete(t, &declared, error)) {
    return true;
  } else {
    nf_catalog_drop_last(catalog);
    nf_set_text(&catalog->why_left_out, error->text);
  }
  return error->status != NF_EXIT_BAD_INPUT;
}

json_t *nf_list_entries(nf_target_desc *t, const char *module, nf_error *error) {
  const bool is_python = t->language == NF_PYTHON;
  if (is_python && !nf_choose_launcher(t, false, error))
    return NULL;
  // Listing the entries makes no CUDA call, which compute-sanitizer would take as an error.
  const bool is_launched = is_python || t->setup.worker.device == NF_CPU;
  return nf_worker_ask(is_launched ? t->setup.worker.launcher : "",
                       is_python && t->setup.worker.takes_names ? "describe-named" : "describe",
                       module, t->function, error);
}

bool nf_add_entries(nf_catalog *catalog, const nf_target_desc *asked, const char *module,
                    json_t *entries, nf_error *error) {
  bool ok = entries != NULL;
  for (size_t i = 0; ok && i < json_array_size(entries); i++) {
    const json_t *entry = json_array_get(entries, i);
    char *own = asked->function || asked->call
                    ? nf_strdup(asked->selector)
                    : nf_sprintf("%s/%s", asked->file, nf_text_at(entry, "name"));
    const int count = catalog->count;
    ok = check_name(entries, i, error) &&
         (!has_components(own, asked->selector) || add_entry(catalog, asked, module, entry, error));
    if (catalog->count > count) {
      free(catalog->items[count]->name);
      catalog->items[count]->name = nf_sprintf("%s%s", asked->name, own + strlen(asked->selector));
    }
    free(own);
  }
  json_decref(entries);
  return ok;
}
