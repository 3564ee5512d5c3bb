#include "harness/target/resolve.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/target/builds.h"
#include "harness/target/bundled.h"
#include "harness/target/compile.h"
#include "harness/target/entries.h"
#include "harness/target/function.h"
#include "harness/target/launcher.h"
#include "harness/target/placement.h"
#include "harness/target/source.h"

static bool place(nf_catalog *catalog, nf_target_desc *t, nf_error *error) {
  if (t->language != NF_OPENCL)
    return nf_place(catalog, t, t->language == NF_CUDA, error);
  if (!t->call)
    return nf_bad_input(error,
                        "a .cl file takes a --call, such as 'NAME<<<rows, 64>>>(x, value, n)'");
  if (t->setup.worker.is_sanitized || t->setup.judge >= NF_JUDGE_ON_DEVICE)
    return nf_cannot_test(error, "OpenCL has no %s",
                          t->setup.worker.is_sanitized ? "--sanitize" : "--judge device");
  return nf_place_opencl(catalog, t, error);
}

// The module of a Triton call is a JSON file of settings, which python/nanfuzz/_triton.py reads.
static bool write_triton_call(const nf_target_desc *t, const char *module, nf_error *error) {
  json_t *settings =
      json_pack("{so so so si}", "file", nf_json_string(t->path), "call", nf_json_string(t->call),
                "origin", nf_json_string(t->call_origin.file), "line", t->call_origin.line);
  char *text = json_dumps(settings, 0);
  const bool ok = nf_write_path(module, text, error);
  json_decref(settings);
  free(text);
  return ok;
}

static bool compile_plugin(nf_target_desc *t, const char *module, nf_error *error) {
  nf_words_add(&t->inputs, "-isystem");
  nf_add_own_path(&t->inputs, "", "include");
  nf_words_add(&t->inputs, "%s", t->path);
  nf_copy_text(t->setup.worker.module, sizeof t->setup.worker.module, module);
  return nf_compile(t, &t->inputs, error);
}

static bool is_function(const nf_target_desc *t) {
  return t->call || (t->function && t->language != NF_PYTHON);
}

static bool add_placed(nf_catalog *catalog, nf_target_desc *t, nf_error *error) {
  const bool is_python = t->language == NF_PYTHON;
  const bool is_loadable = t->language == NF_BINARY || (is_python && !t->call);
  char *module = is_loadable ? nf_strdup(t->path)
                             : nf_catalog_new_path(catalog, is_python ? "call" : "so", error);
  bool ok = module && (is_python || nf_choose_launcher(t, t->setup.worker.is_sanitized, error));
  if (is_function(t) && !is_python)
    ok = ok && nf_add_function(catalog, t, module, error);
  else
    ok = ok &&
         (is_loadable ||
          (is_python ? write_triton_call(t, module, error) : compile_plugin(t, module, error))) &&
         nf_add_entries(catalog, t, module, nf_list_entries(t, module, error), error);
  free(module);
  return ok;
}

static bool add_build(nf_catalog *catalog, nf_target_desc *t, nf_error *error) {
  return place(catalog, t, error) && nf_add_architectures(catalog, t, add_placed, error);
}

static bool add_file(nf_catalog *catalog, nf_target_desc *t, nf_error *error) {
  if (t->function)
    nf_set_text(&t->call, NULL);
  if (!nf_source_open(t, error))
    return false;
  catalog->has_call |= t->call != NULL;
  catalog->has_function |= is_function(t);
  return (!is_function(t) || nf_choose_ops(t, error)) &&
         nf_add_recorded_builds(catalog, t, add_build, error);
}

static bool add_selected(nf_catalog *catalog, const nf_target_desc *asked, nf_error *error) {
  const int first = catalog->count;
  nf_target_desc *t = nf_target_copy(asked);
  nf_set_text(&catalog->why_left_out, NULL);
  const bool ok =
      strchr(t->file, '.') ? add_file(catalog, t, error) : nf_add_family(catalog, t, error);
  nf_target_free(t);
  if (!ok || catalog->count > first)
    return ok;
  return catalog->why_left_out
             ? nf_cannot_test(error, "%s", catalog->why_left_out)
             : nf_bad_input(error, "there is no such target; `nanfuzz targets` lists them");
}

// The user's own reference is a second target, on the CPU, whose results are right.
static bool attach_reference(nf_catalog *catalog, nf_target_desc *t, const nf_target_desc *asked,
                             nf_error *error) {
  nf_setup *setup = &t->setup;
  nf_target_desc *own = nf_alloc(sizeof *own);
  own->setup.limits =
      (nf_limits){setup->limits.ops, setup->limits.dtypes, .max_bytes = setup->limits.max_bytes};
  own->setup.worker.value_type = setup->worker.value_type;
  own->setup.worker.timeout = asked->setup.worker.timeout;
  own->asked_device = nf_strdup("cpu");
  nf_target_select(own, t->reference);
  const int count = catalog->count;
  bool ok = add_selected(catalog, own, error) || nf_failed_in(error, "%s", own->name);
  const nf_target_desc *reference = ok ? catalog->items[count] : NULL;
  ok = ok && (!reference->unavailable || nf_cannot_test(error, "%s", reference->unavailable));
  if (ok) {
    setup->is_diff = setup->has_reference = true;
    setup->other = reference->setup.worker;
    setup->limits.takes &= reference->setup.limits.takes;
    setup->gpus.count = 0;
  }
  while (catalog->count > count)
    nf_catalog_drop_last(catalog);
  nf_target_free(own);
  return ok || nf_failed_in(error, "--reference");
}

// With --reference, only the op that needs one is tested; without it, only the other ops are.
static bool add_reference(nf_catalog *catalog, nf_target_desc *t, const nf_target_desc *asked,
                          nf_error *error) {
  nf_limits *limits = &t->setup.limits;
  nf_mask judged = 0; // by a reference
  for (nf_op op = 0; op < nf_op_count; op++)
    judged |= nf_family_of(op)->needs_reference ? limits->ops & nf_bit(op) : 0;
  if (!t->reference) {
    limits->ops &= ~judged;
    return limits->ops ||
           nf_bad_input(error, "%s needs --reference FILE:FUNCTION, which says what is right",
                        nf_op_name(nf_first_bit(judged)));
  }
  if (nf_bit_count(judged) != 1 || !nf_names_function(t->reference))
    return nf_bad_input(
        error, "--reference is a FILE:FUNCTION, for one --op that has none built in, such as map");
  limits->ops = judged;
  return attach_reference(catalog, t, asked, error);
}

bool nf_resolve(nf_catalog *catalog, const nf_target_desc *asked, nf_error *error) {
  const int first = catalog->count;
  bool ok = add_selected(catalog, asked, error);
  for (int i = first; ok && i < catalog->count; i++)
    ok = catalog->items[i]->unavailable || add_reference(catalog, catalog->items[i], asked, error);
  if (!ok && error->status == NF_EXIT_CANNOT_TEST) {
    while (catalog->count > first && asked->reference)
      nf_catalog_drop_last(catalog);
    nf_catalog_append(catalog, asked)->unavailable = nf_strdup(error->text);
    ok = true;
  }
  catalog->groups++;
  return ok || nf_failed_in(error, "%s", asked->selector);
}

bool nf_resolve_operand(nf_catalog *catalog, const char *operand, const nf_target_desc *asked,
                        nf_error *error) {
  nf_target_desc *t = nf_target_copy(asked);
  nf_target_select(t, operand);
  const bool ok = nf_resolve(catalog, t, error);
  nf_target_free(t);
  return ok;
}

bool nf_resolve_bundled(nf_catalog *catalog, const nf_target_desc *asked, nf_error *error) {
  nf_words families = {0};
  char *folder = nf_own_path("targets");
  bool ok = nf_list_folder(folder, &families, error);
  catalog->only_lists = true;
  for (int i = 0; ok && i < families.count; i++)
    ok = nf_resolve_operand(catalog, families.items[i], asked, error);
  free(folder);
  nf_words_free(&families);
  return ok;
}
