#include "harness/target/complete.h"

#include "harness/base/files.h"
#include "harness/case/contract_file.h"
#include "harness/case/recipe.h"
#include "harness/target/declared.h"
#include "harness/target/toolkit.h"

// ": " and why the op refuses even its smallest parameters at the longest allowed slice.
static const char *why_no_call(const nf_limits *limits, nf_op op, nf_dtype dtype) {
  static char text[256];
  nf_spec spec = {
      op, dtype,
      nf_view_of_rows(1, nf_range_clamp(limits->length, nf_max_elements(limits, op, dtype)))};
  nf_spec_fit(&spec);
  for (int i = 0; nf_ops[op]->params[i].name; i++) {
    const nf_range *range = nf_param_range(&limits->params, nf_ops[op]->params[i].name);
    spec.params[i] = range ? range->min : spec.params[i];
  }
  snprintf(text, sizeof text, ": %s",
           nf_spec_refusal(&spec) ? nf_spec_refusal(&spec) : "no shape has those sizes");
  return text;
}

// Drops ops and dtypes that do not go together, and fails if the limits allow an op no call.
static bool keep_possible_ops(nf_limits *limits, const nf_limits *asked, nf_error *error) {
  const nf_op first = nf_first_bit(limits->ops);
  nf_mask takes_integers = 0;
  bool is_flat = true;
  for (nf_op op = 0; op < nf_op_count; op++)
    takes_integers |= nf_op_takes(op, NF_I8) ? limits->ops & nf_bit(op) : 0;
  limits->ops = limits->dtypes & NF_FLOATS ? limits->ops : takes_integers;
  limits->dtypes &= takes_integers ? ~(nf_mask)0 : NF_FLOATS;
  if (!limits->ops)
    return nf_bad_input(error, "%s is for floats", nf_op_name(first));
  for (nf_op op = 0; op < nf_op_count; op++)
    is_flat &= !(limits->ops & nf_bit(op)) || nf_family_of(op)->form == NF_FLAT_ARRAY;
  limits->rows = is_flat ? (nf_range){1, 1, 1} : limits->rows;
  for (int i = NF_BASIC_COUNT * NF_DTYPE_COUNT; i < nf_op_count * NF_DTYPE_COUNT; i++) {
    nf_spec spec = {i / NF_DTYPE_COUNT, (nf_dtype)(i % NF_DTYPE_COUNT)};
    const char *refusal =
        nf_limits_take(limits, spec.op, spec.dtype) ? nf_least_call(limits, &spec) : NULL;
    if (refusal)
      return nf_bad_input(error, "%s leave no legal call of %s%s%s",
                          asked->params.count ? "--param and the other limits" : "its limits",
                          nf_op_name(spec.op),
                          nf_family_of(spec.op)->refusal ? why_no_call(limits, spec.op, spec.dtype)
                          : nf_has_named_sizes(spec.op)  ? ": "
                                                         : "",
                          nf_has_named_sizes(spec.op) ? refusal : "");
  }
  return true;
}

// A search draws by these two ranges, so they must hold what --param says of their sizes.
static void take_general_limits(nf_limits *limits) {
  const nf_signature *s = &limits->signature;
  const bool has_own = s->id && nf_main_size(s) >= 0;
  for (int i = 0; i < limits->params.count; i++) {
    const char *name = limits->params.items[i].name;
    nf_range *range = strcmp(name, has_own ? s->params[nf_main_size(s)].name : "n") == 0
                          ? &limits->length
                      : strcmp(name, "rows") == 0 ? &limits->rows
                                                  : NULL;
    if (range)
      *range = nf_range_intersect(*range, limits->params.items[i].range);
  }
}

static bool set_limits(nf_setup *setup, const nf_target *declared, nf_error *error) {
  const nf_limits asked = setup->limits;
  nf_limits *limits = &setup->limits;
  if (!nf_declared_limits(declared, limits, error))
    return false;
  limits->max_bytes = NF_DEFAULT_MAX_BYTES;
  limits->most_ids = asked.most_ids;
  limits->signature = asked.signature;
  limits->bars_nan = setup->contract.nan == NF_NAN_NOT_ALLOWED;
  if (!nf_limits_narrow(limits, &asked, error))
    return false;
  take_general_limits(limits);
  if (limits->ops & nf_bit(nf_kernel_op) && !limits->signature.id)
    return nf_bad_input(error, "the op `kernel` needs a --signature");
  if (limits->length.min > limits->length.max || limits->rows.min > limits->rows.max)
    return nf_cannot_test(error, "--length and --rows allow no shape that it takes");
  double least = (double)nf_max(limits->length.min, 1) * (double)nf_max(limits->rows.min, 1);
  for (int i = 0; i < NF_DTYPE_COUNT; i++)
    if ((limits->dtypes >> i) & 1 && (least * nf_formats[i].size > (double)limits->max_bytes ||
                                      limits->rows.min > nf_most_slices(limits->max_bytes)))
      return nf_bad_input(error, "its smallest %s input needs more than --max-bytes",
                          nf_formats[i].name);
  return setup->worker.is_helper || keep_possible_ops(limits, &asked, error);
}

static bool set_contract(nf_target_desc *t, const char *declared, nf_error *error) {
  nf_contract *contract = &t->setup.contract;
  const nf_tolerance rtol = contract->rtol, atol = contract->atol;
  json_t *written = t->asked_contract
                        ? nf_contract_load(t->asked_contract, contract, error)
                        : nf_contract_parse(declared ? declared : "numpy", contract, error);
  if (!written)
    return nf_failed_in(error, t->asked_contract ? "--contract" : "its contract");
  contract->rtol = rtol.is_set ? rtol : contract->rtol;
  contract->atol = atol.is_set ? atol : contract->atol;
  t->contract = nf_contract_to_json(contract, written);
  json_decref(written);
  return true;
}

static void set_names(nf_target_desc *t, const nf_target *declared) {
  const char *version = declared->version ? declared->version : "";
  const bool on_opencl = t->language == NF_OPENCL;
  t->device = nf_sprintf(t->build ? "%s%s (%s)" : "%s%s", on_opencl ? "OpenCL " : "",
                         t->gpu               ? t->gpu
                         : t->setup.on_runner ? "CPU runner"
                                              : "CPU",
                         t->build);
  t->summary = nf_strdup(declared->summary ? declared->summary : "");
  t->version = t->gpu ? nf_sprintf("%s%s%s driver %s", version, *version ? ", " : "",
                                   on_opencl ? "OpenCL" : "CUDA", t->driver)
                      : nf_strdup(version);
}

static void set_repro_template(nf_target_desc *t, const nf_target *declared) {
  const bool is_source_plugin =
      t->setup.worker.entry_kind == NF_ENTRY_PLUGIN && t->language != NF_BINARY;
  if (!is_source_plugin && !(t->language == NF_PYTHON && declared->repro_call))
    return;
  t->head = nf_strdup(declared->repro_head ? declared->repro_head : "");
  t->statements = nf_strdup(declared->repro_call ? declared->repro_call : "");
  t->calls_plugin = !declared->repro_call;
  if (is_source_plugin && declared->repro_call) // the template says what to include
    t->includes_file = false;
}

static void set_stages(nf_worker_setup *setup) {
  char *compiled = nf_own_path(setup->device == NF_CPU ? "device-judge.so" : "device-judge.fatbin"),
       *ptx = nf_own_path("device-judge.ptx");
  nf_copy_text(setup->stages, sizeof setup->stages,
               setup->device == NF_CPU || nf_is_file(compiled) ? compiled : ptx);
  free(compiled);
  free(ptx);
}

// Any Python or OpenCL driver may compile something on a call, and a sanitizer is slow.
static double usual_timeout(const nf_target_desc *t) {
  if (t->setup.compiles_per_shape || t->setup.worker.is_python_call ||
      t->setup.worker.has_torch_on_runner)
    return 300;
  return t->language == NF_PYTHON || t->language == NF_OPENCL || t->setup.worker.is_sanitized ? 60
                                                                                              : 10;
}

// The CPU runner sees which instructions run. On a GPU, only the file's own text says.
static bool names_tf32(const nf_target_desc *t) {
  nf_error *ignored = nf_alloc(sizeof *ignored);
  size_t size;
  char *text = t->path && t->gpu && !nf_is_bundled(t)
                   ? nf_read_file(t->path, SIZE_MAX, &size, ignored)
                   : NULL;
  const bool names = text && (strstr(text, "precision::tf32") || strstr(text, ".tf32") ||
                              strstr(text, "tfloat32_t"));
  free(text);
  free(ignored);
  return names;
}

bool nf_target_complete(nf_target_desc *t, const nf_target *declared, nf_error *error) {
  nf_setup *setup = &t->setup;
  nf_worker_setup *worker = &setup->worker;
  worker->is_python_call = t->language == NF_PYTHON && t->call;
  worker->has_torch_on_runner =
      worker->device == NF_CPU && declared->flags & NF_NEEDS_DEVICE && !worker->is_helper;
  setup->on_runner =
      worker->has_torch_on_runner || (worker->device == NF_CPU && t->language == NF_CUDA);
  setup->compiles_per_shape = declared->flags & NF_COMPILES_PER_SHAPE;
  set_names(t, declared);
  set_repro_template(t, declared);
  if (!set_contract(t, declared->contract, error) || !set_limits(setup, declared, error))
    return false;
  worker->signature = setup->limits.signature;
  worker->uses_torch |= declared->flags & NF_USES_TORCH;
  worker->uses_tf32 = names_tf32(t);
  worker->takes = setup->limits.takes;
  worker->outputs = setup->limits.outputs;
  worker->max_bytes = setup->limits.max_bytes;
  worker->timeout = worker->timeout > 0 ? worker->timeout : usual_timeout(t);
  if (setup->judge >= NF_JUDGE_ON_DEVICE && worker->is_sanitized)
    return nf_bad_input(error, "--sanitize needs --judge cpu");
  if (setup->judge >= NF_JUDGE_ON_DEVICE ||
      (!setup->judge && nf_is_cuda(worker->device) && !worker->is_sanitized))
    set_stages(worker);
  if (nf_is_cuda(worker->device)) {
    char *toolkit = nf_toolkit_folder();
    nf_copy_text(worker->toolkit, sizeof worker->toolkit, toolkit);
    free(toolkit);
  }
  return !*worker->stages || nf_is_file(worker->stages) ||
         nf_cannot_test(
             error, "the device's judge is not built; `cmake --build --preset release` builds it");
}

void nf_target_set_entry(nf_target_desc *target, const char *module, nf_entry_kind kind,
                         const char *entry) {
  nf_worker_setup *setup = &target->setup.worker;
  nf_copy_text(setup->module, sizeof setup->module, module);
  nf_copy_text(setup->entry, sizeof setup->entry, entry);
  setup->entry_kind = kind;
}
