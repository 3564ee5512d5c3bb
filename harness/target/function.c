// The target that a function is, or a file with a call.
#include "harness/base/files.h"
#include "harness/case/notation.h"
#include "harness/target/adapter.h"
#include "harness/target/entries.h"

// The basic op that has the direction of `op`, and just these outputs. Any other stays as it is.
static nf_mask op_with(nf_op op, unsigned outputs) {
  static const unsigned by_outputs[] = {0, NF_OP_MAX | NF_OP_MIN, NF_OP_ARGMAX | NF_OP_ARGMIN,
                                        NF_OP_MAXLOC | NF_OP_MINLOC};
  return op >= NF_BASIC_COUNT ? nf_bit(op)
                              : by_outputs[outputs] & (nf_op_is_max(op) ? NF_OPS_MAX : NF_OPS_MIN);
}

static unsigned chosen_outputs(const nf_choices *choices, const char *call) {
  return choices->outputs ? (unsigned)choices->outputs
                          : (!call || nf_mentions(call, "value") ? NF_VALUE_OUTPUT : 0) |
                                (!call || nf_mentions(call, "index") ? NF_INDEX_OUTPUT : 0);
}

bool nf_lacks_op(const char *what, nf_error *error) {
  char *names = nf_op_list();
  nf_error_set(error, NF_EXIT_BAD_INPUT, "%s: %s", what, names);
  free(names);
  return false;
}

// One function does several ops only if they differ in their outputs, or in `is_max`.
static bool check_together(nf_mask ops, const char *call, nf_error *error) {
  const nf_op first = nf_first_bit(ops);
  for (nf_op op = first + 1; op < nf_op_count; op++) {
    const bool is_mirror = nf_op_is_max(op) != nf_op_is_max(first);
    if (!(ops & nf_bit(op)))
      continue;
    if (op >= NF_BASIC_COUNT && (first < NF_BASIC_COUNT || !is_mirror || nf_bit_count(ops) > 2 ||
                                 nf_family_of(op) != nf_family_of(first) ||
                                 strcmp(nf_ops[op]->arguments, nf_ops[first]->arguments) != 0))
      return nf_bad_input(error,
                          "one call cannot be both %s and %s; a project file can name one for each",
                          nf_op_name(first), nf_op_name(op));
    if (is_mirror && !(call && nf_mentions(call, "is_max")))
      return nf_bad_input(error,
                          "--op has both a max and a min, so it takes a --call that asks `is_max`");
  }
  return true;
}

bool nf_choose_ops(const nf_choices *choices, const char *call, nf_language language, nf_mask *ops,
                   nf_error *error) {
  static const char *const names[] = {"", "`value`", "`index`", "`value` or `index`"};
  if (call && language == NF_BINARY)
    return nf_bad_input(error, "--call needs a file of C, C++, CUDA, OpenCL or Triton source");
  if (language == NF_BINARY && nf_bit_count(choices->dtypes) > 1)
    return nf_bad_input(error, "a library's function takes one --dtype");
  if (!choices->ops)
    return nf_lacks_op(call ? "a call needs one --op or more" : "a function needs one --op or more",
                       error);
  *ops = 0;
  for (nf_op op = 0; op < nf_op_count; op++) {
    const unsigned own = nf_ops[op]->outputs, judged = own & chosen_outputs(choices, call);
    if (!((choices->ops >> op) & 1))
      continue;
    if (!judged)
      return nf_bad_input(error, "%s names no output of %s: that is %s",
                          choices->outputs ? "--outputs" : "the call", nf_op_name(op), names[own]);
    if (language == NF_BINARY && strcmp(nf_ops[op]->arguments, nf_ops[NF_MAX]->arguments) != 0)
      return nf_bad_input(
          error, "for %s, give the library's header with a --call, and the library in --ldflags",
          nf_op_name(op));
    *ops |= op_with(op, judged);
  }
  return check_together(*ops, call, error);
}

static bool misses_its_gpu(nf_catalog *catalog, const char *library) {
  nf_error ignored;
  nf_placement best = {0};
  size_t size = 0;
  char *bytes = nf_read_file(library, SIZE_MAX, &size, &ignored);
  const bool has_kernels = bytes && memmem(bytes, size, ".nv_fatbin", strlen(".nv_fatbin"));
  free(bytes);
  return has_kernels &&
         (!nf_place(NULL, true, &catalog->gpus, &best, &ignored) || best.device == NF_CPU);
}

static unsigned chosen_dtypes(const nf_choices *choices) {
  return choices->dtypes ? (unsigned)choices->dtypes : NF_DTYPE_F32;
}

// As a plug-in would describe itself.
static json_t *describe(const nf_choices *choices, const char *call, nf_mask ops,
                        nf_source *source) {
  const nf_op op = nf_first_bit(ops);
  source->index_type = choices->index_type;
  // No slice is longer than its indices can count.
  const int bits = nf_index_bits(choices->index_type) - !choices->index_type.is_unsigned;
  const json_int_t most = bits < 40 ? ((json_int_t)1 << bits) - 1 : 0;
  const unsigned outputs =
      op < NF_BASIC_COUNT ? 0 : nf_op_outputs(op, chosen_outputs(choices, call));
  const bool counts = op < NF_BASIC_COUNT
                          ? ops & ~(nf_mask)(NF_OP_MAX | NF_OP_MIN)
                          : outputs & NF_INDEX_OUTPUT ||
                                (nf_extra_count(op) && nf_ops[op]->extras->role == NF_BOUNDS);
  json_t *description =
      json_pack("{sIsisisIsI}", "ops", (json_int_t)ops, "dtypes", chosen_dtypes(choices), "outputs",
                outputs, "max_length", counts ? most : 0, "most_ids", most);
  source->op = op;
  source->outputs = outputs;
  return description;
}

// The module is a file for nanfuzz/_triton.py, which completes the description.
bool nf_add_triton_call(nf_catalog *catalog, const nf_target_text *t, nf_mask ops,
                        nf_source *source, nf_error *error) {
  const nf_choices *usual = catalog->choices;
  nf_choices choices = *usual;
  json_t *settings = json_pack(
      "{so so so si so}", "file", nf_json_string(source->path), "call",
      nf_json_string(choices.call), "origin", nf_json_string(choices.call_origin.file), "line",
      choices.call_origin.line, "description", describe(&choices, choices.call, ops, source));
  char *module = nf_sprintf("%s/%d.call", catalog->work, catalog->modules++),
       *text = json_dumps(settings, 0);
  source->is_call = true;
  choices.ops = ops;
  catalog->choices = &choices;
  const bool ok = nf_write_path(module, text, error) &&
                  nf_add_entries(catalog, t, t->file, module, source, error);
  catalog->choices = usual;
  json_decref(settings);
  free(module);
  free(text);
  return ok;
}

bool nf_add_function(nf_catalog *catalog, const nf_target_text *t, nf_mask ops, const char *module,
                     nf_source *source, const nf_placement *placement, nf_error *error) {
  nf_choices choices = *catalog->choices;
  const unsigned dtypes = chosen_dtypes(&choices);
  const bool is_binary = source->language == NF_BINARY;
  if (nf_is_cuda(placement->device) && source->language != NF_CUDA && !is_binary)
    return nf_cannot_test(error, "a .c or .cpp function runs on the CPU only");
  nf_target_desc *target = nf_catalog_append(catalog, nf_strdup(t->name));
  target->source = *source;
  *source = (nf_source){0};
  nf_target_set_entry(target, module, is_binary ? NF_ENTRY_ROWS : NF_ENTRY_ADAPTER,
                      is_binary ? t->function : "nanfuzz_adapter");
  json_t *description = describe(&choices, t->function ? NULL : choices.call, ops, &target->source);
  choices.ops = ops;
  const bool ok =
      nf_target_describe(target, description, &choices, placement, error) &&
      (t->function ? nf_compile_function(&target->source, t->function, dtypes, module, error)
                   : nf_compile_call(&target->source, choices.call, choices.call_origin, dtypes,
                                     module, error));
  json_decref(description);
  target->setup.lacks_gpu =
      ok && is_binary && placement->device == NF_CPU && misses_its_gpu(catalog, module);
  if (!ok)
    nf_catalog_drop_last(catalog);
  return ok;
}
