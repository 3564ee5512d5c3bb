#include "harness/target/description.h"

#include "harness/base/files.h"
#include "harness/case/contract_file.h"
#include "harness/case/notation.h"
#include "harness/case/recipe.h"
#include "harness/target/toolkit.h"

static int64_t number(const json_t *description, const char *key, int64_t otherwise) {
  int64_t n = json_integer_value(json_object_get(description, key));
  return n > 0 ? nf_min(n, NF_HUGE) : otherwise;
}

static const char *text(const json_t *description, const char *key, const char *otherwise) {
  const char *value = json_string_value(json_object_get(description, key));
  return value ? value : otherwise;
}

nf_limits nf_declared_limits(const json_t *d) {
  unsigned takes = (unsigned)number(d, "takes", 0);
  int64_t least = takes & NF_TAKES_EMPTY ? 0 : 1, step = number(d, "length_multiple", 1);
  return (nf_limits){.ops = (nf_mask)nf_integer_at(d, "ops"),
                     .dtypes = (nf_mask)nf_integer_at(d, "dtypes"),
                     .takes = takes | (takes & NF_TAKES_AXIS_SETS ? NF_TAKES_ANY_AXIS : 0),
                     .length = {nf_round_up(number(d, "min_length", least), step),
                                number(d, "max_length", NF_HUGE), step},
                     .rows = {number(d, "min_rows", least), number(d, "max_rows", NF_HUGE), 1},
                     .outputs = (unsigned)number(d, "outputs", 0),
                     .most_ids = number(d, "most_ids", 0)};
}

// The family's reason against the least parameters in the longest slice, after a colon; or "".
static const char *why_no_call(const nf_limits *limits, nf_op op, nf_dtype dtype) {
  static char text[256];
  nf_spec spec = {op, dtype,
                  nf_view_of_rows(1, nf_range_clamp(limits->length, nf_room(limits, op, dtype)))};
  nf_spec_fit(&spec);
  for (int i = 0; nf_ops[op]->params[i].name; i++) {
    const nf_range *range = nf_param_range(&limits->params, nf_ops[op]->params[i].name);
    spec.params[i] = range ? range->min : spec.params[i];
  }
  snprintf(text, sizeof text, ": %s",
           nf_spec_refusal(&spec) ? nf_spec_refusal(&spec) : "no shape has those sizes");
  return text;
}

// Leaves out what no call can have, and refuses limits under which an op has none.
static bool settle_ops(nf_limits *limits, const nf_choices *choices, nf_error *error) {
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
      return nf_bad_input(error, "%s leave no legal call of %s%s",
                          choices->params.count ? "--param and the other limits" : "its limits",
                          nf_op_name(spec.op),
                          nf_family_of(spec.op)->refusal ? why_no_call(limits, spec.op, spec.dtype)
                                                         : "");
  }
  return true;
}

static bool narrow_set(nf_mask *set, nf_mask chosen, const nf_vocabulary *words, nf_error *error) {
  if (!chosen || (*set & chosen)) {
    *set &= chosen ? chosen : ~(nf_mask)0;
    return true;
  }
  nf_text list;
  nf_set_print(nf_text_open(&list), words, *set);
  char *names = nf_text_close(&list);
  nf_error_set(error, NF_EXIT_CANNOT_TEST, "it takes only %s", names);
  free(names);
  return false;
}

static bool narrow_limits(nf_limits *limits, const nf_choices *choices, nf_error *error) {
  if (!narrow_set(&limits->ops, choices->ops, &nf_op_words, error) ||
      !narrow_set(&limits->dtypes, choices->dtypes, &nf_dtype_words, error))
    return false;
  limits->max_bytes = choices->max_bytes ? choices->max_bytes : NF_DEFAULT_MAX_BYTES;
  if (choices->length.step)
    limits->length = nf_range_intersect(limits->length, choices->length);
  if (choices->rows.step)
    limits->rows = nf_range_intersect(limits->rows, choices->rows);
  if (limits->length.min > limits->length.max || limits->rows.min > limits->rows.max)
    return nf_cannot_test(error, "--length and --rows allow no shape that it takes");
  double least = (double)nf_max(limits->length.min, 1) * (double)nf_max(limits->rows.min, 1);
  for (int i = 0; i < NF_DTYPE_COUNT; i++)
    if ((limits->dtypes >> i) & 1 && (least * nf_formats[i].size > (double)limits->max_bytes ||
                                      limits->rows.min > nf_most_slices(limits->max_bytes)))
      return nf_bad_input(error, "its smallest %s input needs more than --max-bytes",
                          nf_formats[i].name);
  return nf_param_limits_add(&limits->params, &choices->params, error) &&
         settle_ops(limits, choices, error);
}

static bool set_contract(nf_target_desc *target, const char *declared, const nf_choices *choices,
                         nf_error *error) {
  const char *chosen = choices->contract;
  nf_contract *contract = &target->setup.contract;
  json_t *written = chosen ? nf_contract_load(chosen, contract, error)
                           : nf_contract_parse(declared, contract, error);
  if (!written)
    return nf_failed_in(error, chosen ? "--contract" : "its contract");
  contract->rtol = choices->rtol.is_set ? choices->rtol : contract->rtol;
  contract->atol = choices->atol.is_set ? choices->atol : contract->atol;
  target->contract = nf_contract_to_json(contract, written);
  json_decref(written);
  return true;
}

static void set_template(nf_source *source, const json_t *description) {
  source->head = nf_strdup(text(description, "repro_head", ""));
  if (text(description, "repro_call", NULL)) {
    free(source->path); // the template says what to include
    source->path = NULL;
    source->call = nf_strdup(text(description, "repro_call", ""));
    return;
  }
  source->calls_plugin = true;
  source->call = nf_strdup("");
}

static void set_stages(nf_worker_setup *setup) {
  char *compiled = nf_own_path(setup->device == NF_CPU ? "device-judge.so" : "device-judge.fatbin"),
       *ptx = nf_own_path("device-judge.ptx");
  nf_copy_text(setup->stages, sizeof setup->stages,
               setup->device == NF_CPU || nf_is_file(compiled) ? compiled : ptx);
  free(compiled);
  free(ptx);
}

bool nf_target_describe(nf_target_desc *target, const json_t *description,
                        const nf_choices *choices, const nf_placement *placement, nf_error *error) {
  nf_setup *setup = &target->setup;
  nf_source *source = &target->source;
  bool on_gpu = placement->device != NF_CPU;
  const bool is_triton = setup->worker.is_triton = source->language == NF_PYTHON && source->is_call;
  setup->on_runner = !on_gpu && (source->language == NF_CUDA || is_triton);
  source->on_ptx |= is_triton && !on_gpu;
  setup->worker.index_type = source->index_type;
  const bool on_opencl = source->language == NF_OPENCL;
  target->device = on_gpu ? nf_sprintf(on_opencl ? "OpenCL %s" : "%s", placement->name)
                          : nf_strdup(setup->on_runner ? "CPU runner" : "CPU");
  target->summary = nf_strdup(text(description, "summary", ""));
  const char *version = text(description, "version", "");
  target->version = on_gpu ? nf_sprintf("%s%s%s driver %s", version, *version ? ", " : "",
                                        on_opencl ? "OpenCL" : "CUDA", placement->driver)
                           : nf_strdup(version);
  if (setup->worker.entry_kind == NF_ENTRY_PLUGIN && source->language != NF_BINARY)
    set_template(source, description);
  if (source->language == NF_PYTHON && text(description, "repro_call", NULL)) {
    source->head = nf_strdup(text(description, "repro_head", ""));
    source->call = nf_strdup(text(description, "repro_call", ""));
  }
  setup->limits = nf_declared_limits(description);
  if (!set_contract(target, text(description, "contract", "numpy"), choices, error) ||
      !(nf_param_limits_parse(text(description, "params", ""), &setup->limits.params, error) ||
        nf_failed_in(error, "its params")) ||
      !narrow_limits(&setup->limits, choices, error))
    return false;
  setup->limits.bars_nan = setup->contract.nan == NF_NAN_NOT_ALLOWED;
  setup->worker.device = placement->device;
  setup->races = choices->races;
  setup->gpus = placement->gpus;
  setup->worker.is_sanitized = choices->sanitizes;
  nf_copy_text(setup->worker.launcher, sizeof setup->worker.launcher, source->launcher);
  setup->worker.takes = setup->limits.takes;
  setup->worker.outputs = setup->limits.outputs;
  setup->worker.value_type = source->value_type = choices->value_type;
  setup->worker.max_bytes = setup->limits.max_bytes;
  setup->compiles_per_shape = number(description, "flags", 0) & NF_COMPILES_PER_SHAPE;
  // Any Python or OpenCL driver may compile something on a call, and a sanitizer is slow.
  const double usual = setup->compiles_per_shape || is_triton                             ? 300
                       : source->language == NF_PYTHON || on_opencl || choices->sanitizes ? 60
                                                                                          : 10;
  setup->worker.timeout = choices->timeout > 0 ? choices->timeout : usual;
  if (choices->judge >= NF_JUDGE_ON_DEVICE && choices->sanitizes)
    return nf_bad_input(error, "--sanitize needs --judge cpu");
  if (choices->judge >= NF_JUDGE_ON_DEVICE ||
      (!choices->judge && nf_is_cuda(placement->device) && !choices->sanitizes))
    set_stages(&setup->worker);
  setup->has_default_judge = !choices->judge;
  setup->judges_all_twice = choices->judge == NF_JUDGE_ON_BOTH;
  if (nf_is_cuda(placement->device)) {
    char *toolkit = nf_toolkit_folder();
    nf_copy_text(setup->worker.toolkit, sizeof setup->worker.toolkit, toolkit);
    free(toolkit);
  }
  return true;
}

void nf_target_set_entry(nf_target_desc *target, const char *module, nf_entry_kind kind,
                         const char *entry) {
  nf_worker_setup *setup = &target->setup.worker;
  nf_copy_text(setup->module, sizeof setup->module, module);
  nf_copy_text(setup->entry, sizeof setup->entry, entry);
  setup->entry_kind = kind;
}

char *nf_target_spelling(const nf_target_desc *target) {
  const int device = target->setup.worker.device;
  if (device >= NF_OPENCL_FIRST)
    return nf_sprintf("%s@opencl:%d", target->name, device - NF_OPENCL_FIRST);
  return nf_sprintf(device == NF_CPU ? "%s@cpu"
                    : device         ? "%s@cuda:%d"
                                     : "%s@cuda",
                    target->name, device);
}

void nf_target_free(nf_target_desc *target) {
  free(target->name);
  free(target->summary);
  free(target->version);
  free(target->unavailable);
  free(target->device);
  json_decref(target->contract);
  nf_source_free(&target->source);
}
