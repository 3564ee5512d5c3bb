// The target that a function is, or a file with a call.
#include "harness/base/files.h"
#include "harness/target/adapter.h"
#include "harness/target/entries.h"

// The op that has the direction of `op`, and just these outputs.
static unsigned op_with(nf_op op, unsigned outputs) {
  static const unsigned by_outputs[] = {0, NF_OP_MAX | NF_OP_MIN, NF_OP_ARGMAX | NF_OP_ARGMIN,
                                        NF_OP_MAXLOC | NF_OP_MINLOC};
  return by_outputs[outputs] & (nf_op_is_max(op) ? NF_OPS_MAX : NF_OPS_MIN);
}

static unsigned named_outputs(const char *call) {
  return (!call || nf_mentions(call, "value") ? NF_VALUE_OUTPUT : 0) |
         (!call || nf_mentions(call, "index") ? NF_INDEX_OUTPUT : 0);
}

bool nf_choose_ops(const nf_choices *choices, const char *call, nf_language language, unsigned *ops,
                   nf_error *error) {
  static const char *const names[] = {"", "`value`", "`index`", "`value` or `index`"};
  if (call && language >= NF_BINARY)
    return nf_bad_input(error, "--call needs a file of C, C++ or CUDA source");
  if (language == NF_BINARY && __builtin_popcount(choices->dtypes) > 1)
    return nf_bad_input(error, "a library's function takes one --dtype");
  if (!choices->ops)
    return nf_bad_input(error, "%s needs one --op or more: " NF_OP_NAMES,
                        call ? "a call" : "a function");
  *ops = 0;
  for (nf_op op = 0; op < NF_OP_COUNT; op++) {
    const unsigned own = (nf_op_has_value(op) ? NF_VALUE_OUTPUT : 0) |
                         (nf_op_has_index(op) ? NF_INDEX_OUTPUT : 0),
                   judged = own & (choices->outputs ? choices->outputs : named_outputs(call));
    if (!((choices->ops >> op) & 1))
      continue;
    if (!judged)
      return nf_bad_input(error, "%s names no output of %s: that is %s",
                          choices->outputs ? "--outputs" : "the call", nf_op_name(op), names[own]);
    *ops |= op_with(op, judged);
  }
  return !(*ops & NF_OPS_MAX) || !(*ops & NF_OPS_MIN) || (call && nf_mentions(call, "is_max")) ||
         nf_bad_input(error,
                      "--op has both a max and a min, so it takes a --call that asks `is_max`");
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

bool nf_add_function(nf_catalog *catalog, const nf_target_text *t, unsigned ops, const char *module,
                     nf_source *source, const nf_placement *placement, nf_error *error) {
  nf_choices choices = *catalog->choices;
  const unsigned dtypes = choices.dtypes ? choices.dtypes : NF_DTYPE_F32;
  const bool is_binary = source->language == NF_BINARY;
  if (placement->device != NF_CPU && source->language != NF_CUDA && !is_binary)
    return nf_cannot_test(error, "a .c or .cpp function runs on the CPU only");
  nf_testee *testee = nf_catalog_append(catalog, nf_strdup(t->name));
  testee->source = *source;
  *source = (nf_source){0};
  testee->source.index_type = testee->subject.setup.index_type = choices.index_type;
  nf_testee_set_entry(testee, module, is_binary ? NF_ENTRY_ROWS : NF_ENTRY_ADAPTER,
                      is_binary ? t->function : "nanfuzz_adapter");
  // No slice is longer than its indices can count.
  const int bits = nf_index_bits(choices.index_type) - !choices.index_type.is_unsigned;
  const json_int_t longest =
      bits < 40 && ops & ~(NF_OP_MAX | NF_OP_MIN) ? ((json_int_t)1 << bits) - 1 : 0;
  json_t *description = json_pack("{sisisI}", "ops", ops, "dtypes", dtypes, "max_length", longest);
  choices.ops = ops;
  const bool ok =
      nf_testee_describe(testee, description, &choices, placement, error) &&
      (t->function ? nf_compile_function(&testee->source, t->function, dtypes, module, error)
                   : nf_compile_call(&testee->source, choices.call, choices.call_origin, dtypes,
                                     module, error));
  json_decref(description);
  testee->subject.lacks_gpu =
      ok && is_binary && placement->device == NF_CPU && misses_its_gpu(catalog, module);
  if (!ok)
    nf_catalog_drop_last(catalog);
  return ok;
}
