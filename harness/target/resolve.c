#include "harness/target/resolve.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/case/notation.h"
#include "harness/target/ask.h"
#include "harness/target/builds.h"
#include "harness/target/bundled.h"
#include "harness/target/compile.h"
#include "harness/target/derived.h"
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

// The module of a Python call is JSON, which python/nanfuzz/_statements.py reads.
static bool write_python_call(const nf_target_desc *t, const char *module, nf_error *error) {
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
          (is_python ? write_python_call(t, module, error) : compile_plugin(t, module, error))) &&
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
  if (t->setup.worker.is_helper && t->setup.worker.role != NF_REFERENCE && t->language != NF_PYTHON)
    return nf_bad_input(error, "it must be a function in Python");
  if (t->setup.worker.is_helper && t->setup.worker.is_backward && t->language != NF_PYTHON)
    return nf_bad_input(error, "with --backward, it must be a function of PyTorch's tensors");
  if (t->setup.worker.is_helper)
    nf_derive_helper(t);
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

static const char *const helper_options[] = {"--reference", "--prepare", "--check"};

static nf_target_desc *describe_helper(const nf_target_desc *t, nf_helper role, double timeout) {
  const nf_limits *limits = &t->setup.limits;
  const nf_op op = nf_first_bit(limits->ops);
  const nf_op_form form = nf_family_of(op)->form;
  nf_target_desc *own = nf_alloc(sizeof *own);
  nf_worker_setup *worker = &own->setup.worker;
  own->setup.limits =
      (nf_limits){nf_bit(nf_kernel_op), limits->dtypes, .max_bytes = limits->max_bytes,
                  .signature = op == nf_kernel_op ? limits->signature : *nf_ops[op]->parsed};
  *worker = (nf_worker_setup){.index_type = t->setup.worker.index_type,
                              .value_type = t->setup.worker.value_type,
                              .timeout = timeout,
                              .is_helper = true,
                              role,
                              role == NF_REFERENCE && t->setup.worker.is_backward,
                              true,
                              t->setup.worker.uses_torch,
                              .has_axis = role == NF_REFERENCE &&
                                          (form == NF_ALONG_AXES || form == NF_ALONG_AXIS)};
  memcpy(worker->partner, t->setup.worker.partner, sizeof worker->partner);
  own->asked_device = nf_strdup("cpu");
  nf_target_select(own, t->helpers[role]);
  return own;
}

static bool attach_helper(nf_catalog *catalog, nf_target_desc *t, nf_helper role, double timeout,
                          nf_error *error) {
  if (!nf_names_function(t->helpers[role]))
    return nf_bad_input(error, "%s is a FILE:FUNCTION", helper_options[role]);
  const nf_catalog before = *catalog;
  nf_target_desc *own = describe_helper(t, role, timeout);
  bool ok = add_selected(catalog, own, error) || nf_failed_in(error, "%s", own->name);
  const nf_target_desc *helper = ok ? catalog->items[before.count] : NULL;
  ok = ok && (!helper->unavailable || nf_cannot_test(error, "%s", helper->unavailable));
  if (ok)
    t->setup.helpers[role] = helper->setup.worker;
  if (ok && role == NF_REFERENCE && helper->setup.worker.uses_torch &&
      t->setup.limits.signature.id && t->language != NF_OPENCL && !t->helpers[NF_PREPARER] &&
      !t->helpers[NF_CHECK])
    memcpy(t->setup.worker.judge_launcher, helper->setup.worker.launcher,
           sizeof helper->setup.worker.launcher);
  while (catalog->count > before.count)
    nf_catalog_drop_last(catalog);
  catalog->has_function = before.has_function;
  catalog->has_python_function = before.has_python_function;
  nf_target_free(own);
  return ok || nf_failed_in(error, "%s", helper_options[role]);
}

// With a helper, only the op that it is for is tested. Without one, the ops that need one are not.
static bool add_helpers(nf_catalog *catalog, nf_target_desc *t, const nf_target_desc *asked,
                        nf_error *error) {
  nf_limits *limits = &t->setup.limits;
  nf_mask arithmetic = 0, in_need = 0;
  for (nf_op op = 0; op < nf_op_count; op++) {
    arithmetic |= nf_is_arithmetic(op) ? limits->ops & nf_bit(op) : 0;
    in_need |= nf_ops[op]->reference ? 0 : arithmetic & nf_bit(op);
  }
  if (!t->helpers[NF_REFERENCE] && !t->helpers[NF_CHECK]) {
    in_need &= catalog->is_for_diff ? ~nf_bit(nf_kernel_op) : in_need;
    if (!(limits->ops & ~in_need))
      return nf_bad_input(error, "%s needs --reference FILE:FUNCTION, which says what is right",
                          limits->signature.id ? "a signature" : nf_op_name(nf_first_bit(in_need)));
    limits->ops &= ~in_need;
    arithmetic &= ~in_need;
  }
  for (nf_helper role = 0; role < NF_HELPER_COUNT; role++) {
    if (!t->helpers[role])
      continue;
    limits->ops = in_need & limits->ops ? in_need : arithmetic;
    if (nf_bit_count(limits->ops) != 1 ||
        (role == NF_PREPARER && !nf_has_named_sizes(nf_first_bit(limits->ops))))
      return nf_bad_input(error, "%s is for a --signature, or for one --op such as %s",
                          helper_options[role], role == NF_PREPARER ? "rmsnorm" : "map");
    if (!attach_helper(catalog, t, role, asked->setup.worker.timeout, error))
      return false;
  }
  return true;
}

// A reference's file may hold an example of its inputs, as get_inputs().
static bool take_example(nf_target_desc *t, nf_error *error) {
  nf_limits *limits = &t->setup.limits;
  nf_target_desc *own = nf_alloc(sizeof *own);
  nf_target_select(own, t->helpers[NF_REFERENCE]);
  const bool may_have = own->function && nf_ends_with(own->file, ".py");
  json_t *answer = may_have && nf_source_open(own, error) && nf_choose_launcher(own, false, error)
                       ? nf_worker_ask(own->setup.worker.launcher,
                                       t->setup.worker.is_backward ? "example-backward" : "example",
                                       own->path, own->function, error)
                       : NULL;
  bool ok = !may_have || answer;
  if (*nf_text_at(answer, "signature")) {
    // With named sizes, each element takes this much of --max-bytes.
    const int64_t least_bytes = 64 * nf_integer_at(answer, "least_elements");
    if (!limits->max_bytes && least_bytes > NF_DEFAULT_MAX_BYTES)
      limits->max_bytes = least_bytes;
    if (json_is_true(json_object_get(answer, "prepares")) && !t->helpers[NF_PREPARER])
      t->helpers[NF_PREPARER] = nf_sprintf("%s:get_inputs", own->file);
    t->setup.worker.is_solution = !t->setup.worker.is_backward;
    limits->ops = nf_bit(nf_kernel_op);
    ok = nf_signature_read(nf_text_at(answer, "signature"), &limits->signature, error) &&
         (limits->dtypes ||
          nf_set_parse(&nf_dtype_words, nf_text_at(answer, "dtype"), &limits->dtypes, error));
  }
  json_decref(answer);
  nf_target_free(own);
  return ok || nf_failed_in(error, "--reference");
}

static bool settle_signature(nf_target_desc *t, nf_error *error) {
  nf_limits *limits = &t->setup.limits;
  nf_worker_setup *worker = &t->setup.worker;
  if (t->helpers[NF_REFERENCE]) {
    char *partner = nf_absolute(t->helpers[NF_REFERENCE]);
    nf_copy_text(worker->partner, sizeof worker->partner, partner);
    free(partner);
  }
  if (!limits->ops && t->helpers[NF_REFERENCE] && t->function && !take_example(t, error))
    return false;
  if (limits->signature.id && limits->ops != nf_bit(nf_kernel_op))
    return nf_bad_input(error, "give either a --signature or an --op");
  if (worker->is_backward && !limits->signature.id)
    return nf_bad_input(error, "--backward is for a target with a --signature");
  worker->takes_names = limits->ops && nf_has_named_sizes(nf_first_bit(limits->ops));
  return !worker->is_backward || nf_add_gradients(&limits->signature, error);
}

bool nf_resolve(nf_catalog *catalog, const nf_target_desc *asked, nf_error *error) {
  const int first = catalog->count;
  nf_target_desc *settled = nf_target_copy(asked);
  bool ok = settle_signature(settled, error) && add_selected(catalog, settled, error);
  const int selected = catalog->count;
  nf_target_free(settled);
  for (int i = first; ok && i < selected; i++)
    ok = catalog->items[i]->unavailable || add_helpers(catalog, catalog->items[i], asked, error);
  if (!ok && error->status == NF_EXIT_CANNOT_TEST) {
    while (catalog->count > first && (asked->helpers[NF_REFERENCE] || asked->helpers[NF_PREPARER] ||
                                      asked->helpers[NF_CHECK]))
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
