#include "harness/target/testee.h"

#include "harness/case/contract_file.h"
#include "harness/case/notation.h"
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
  return (nf_limits){.ops = (unsigned)number(d, "ops", 0),
                     .dtypes = (unsigned)number(d, "dtypes", 0),
                     .takes = takes | (takes & NF_TAKES_AXIS_SETS ? NF_TAKES_ANY_AXIS : 0),
                     .length = {nf_round_up(number(d, "min_length", least), step),
                                number(d, "max_length", NF_HUGE), step},
                     .rows = {number(d, "min_rows", least), number(d, "max_rows", NF_HUGE), 1}};
}

static bool narrow_set(unsigned *set, unsigned chosen, const nf_vocabulary *words,
                       nf_error *error) {
  if (!chosen || (*set & chosen)) {
    *set &= chosen ? chosen : ~0U;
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
  return true;
}

static bool set_contract(nf_testee *testee, const char *declared, const char *chosen,
                         nf_error *error) {
  nf_contract *contract = &testee->subject.contract;
  json_t *written = chosen ? nf_contract_load(chosen, contract, error)
                           : nf_contract_parse(declared, contract, error);
  if (!written)
    return nf_failed_in(error, chosen ? "--contract" : "its contract");
  testee->contract = nf_contract_to_json(contract, written);
  json_decref(written);
  return true;
}

// For a plug-in with no template of its own: the call as the host makes it.
static const char plugin_call[] =
    "const nf_target *target = nanfuzz_plugin()->targets;\n"
    "while (strcmp(target->name, name) != 0)\n"
    "  target++;\n"
    "int64_t dims[9], steps[9], kept_dims[9], kept_steps[9];\n"
    "int kept = 0;\n"
    "for (int d = 0; d < rank; d++) {\n"
    "  dims[d] = shape[d], steps[d] = strides[d];\n"
    "  if (!(axes >> d & 1))\n"
    "    kept_dims[kept++] = shape[d];\n"
    "}\n"
    "for (int64_t d = kept - 1, step = 1; d >= 0; step *= kept_dims[d--])\n"
    "  kept_steps[d] = step;\n"
    "const DLDevice device = {(DLDeviceType)(target->flags & NF_USES_CUDA ? 2 : 1), 0};\n"
    "const uint8_t codes[] = {2, 2, 2, 4, 10, 12};\n"
    "const DLDataType type = {codes[__builtin_ctz(dtype)], 8 * sizeof(element), 1};\n"
    "const DLTensor tensors[] = {{(void *)x, device, rank, type, dims, steps, 0},\n"
    "    {value, device, kept, type, kept_dims, kept_steps, 0},\n"
    "    {index, device, kept, {0, 64, 1}, kept_dims, kept_steps, 0}};\n"
    "char message[2048] = \"\";\n"
    "const nf_call call = {sizeof call, op, dtype, axes, rows, n, &tensors[0], &tensors[1],\n"
    "    &tensors[2], NULL, message, sizeof message, target};\n"
    "if (target->reduce(&call) >= NF_ERROR) {\n"
    "  printf(\"error: %s\\n\", message);\n"
    "  exit(1);\n"
    "}";

static void set_template(nf_source *source, const json_t *description, const char *entry) {
  source->head = nf_strdup(text(description, "repro_head", ""));
  if (text(description, "repro_call", NULL)) {
    free(source->path); // the template says what to include
    source->path = NULL;
    source->call = nf_strdup(text(description, "repro_call", ""));
    return;
  }
  nf_text call;
  fputs("const char *name = ", nf_text_open(&call));
  nf_put_c_string(call.out, entry);
  fprintf(call.out, ";\n%s", plugin_call);
  source->call = nf_text_close(&call);
}

bool nf_testee_describe(nf_testee *testee, const json_t *description, const nf_choices *choices,
                        const nf_placement *placement, nf_error *error) {
  nf_subject *subject = &testee->subject;
  nf_source *source = &testee->source;
  bool on_gpu = placement->device != NF_CPU;
  subject->on_runner = !on_gpu && source->language == NF_CUDA;
  testee->device = nf_strdup(on_gpu ? placement->name : subject->on_runner ? "CPU runner" : "CPU");
  testee->summary = nf_strdup(text(description, "summary", ""));
  const char *version = text(description, "version", "");
  testee->version =
      on_gpu ? nf_sprintf("%s%sCUDA driver %s", version, *version ? ", " : "", placement->driver)
             : nf_strdup(version);
  if (subject->setup.entry_kind == NF_ENTRY_PLUGIN && source->language != NF_BINARY)
    set_template(source, description, subject->setup.entry);
  if (source->language == NF_PYTHON && text(description, "repro_call", NULL)) {
    source->head = nf_strdup(text(description, "repro_head", ""));
    source->call = nf_strdup(text(description, "repro_call", ""));
  }
  subject->limits = nf_declared_limits(description);
  if (!set_contract(testee, text(description, "contract", "numpy"), choices->contract, error) ||
      !narrow_limits(&subject->limits, choices, error))
    return false;
  subject->limits.bars_nan = subject->contract.nan == NF_NAN_NOT_ALLOWED;
  subject->setup.device = placement->device;
  subject->gpus = placement->gpus;
  subject->setup.is_sanitized = choices->sanitizes;
  nf_copy_text(subject->setup.launcher, sizeof subject->setup.launcher, source->launcher);
  subject->setup.takes = subject->limits.takes;
  subject->setup.max_bytes = subject->limits.max_bytes;
  subject->compiles_per_shape = number(description, "flags", 0) & NF_COMPILES_PER_SHAPE;
  // Any Python may compile something on a call, and a sanitizer is slow.
  const double usual = subject->compiles_per_shape                           ? 300
                       : source->language == NF_PYTHON || choices->sanitizes ? 60
                                                                             : 10;
  subject->setup.timeout = choices->timeout > 0 ? choices->timeout : usual;
  if (on_gpu) {
    char *toolkit = nf_toolkit_folder();
    nf_copy_text(subject->setup.toolkit, sizeof subject->setup.toolkit, toolkit);
    free(toolkit);
  }
  return true;
}

void nf_testee_set_entry(nf_testee *testee, const char *module, nf_entry_kind kind,
                         const char *entry) {
  nf_host_setup *setup = &testee->subject.setup;
  nf_copy_text(setup->module, sizeof setup->module, module);
  nf_copy_text(setup->entry, sizeof setup->entry, entry);
  setup->entry_kind = kind;
}

char *nf_testee_spelling(const nf_testee *testee) {
  const int device = testee->subject.setup.device;
  return nf_sprintf(device == NF_CPU ? "%s@cpu"
                    : device         ? "%s@cuda:%d"
                                     : "%s@cuda",
                    testee->name, device);
}

void nf_testee_free(nf_testee *testee) {
  free(testee->name);
  free(testee->summary);
  free(testee->version);
  free(testee->unavailable);
  free(testee->device);
  json_decref(testee->contract);
  nf_source_free(&testee->source);
}
