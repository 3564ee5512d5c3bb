#include "harness/target/function.h"

#include "harness/base/files.h"
#include "harness/case/notation.h"
#include "harness/target/adapter.h"
#include "harness/target/complete.h"
#include "harness/target/placement.h"

// The max or min op with just these outputs: maxloc with no index is max. Other ops are unchanged.
static nf_mask op_with(nf_op op, unsigned outputs) {
  static const unsigned by_outputs[] = {0, NF_OP_MAX | NF_OP_MIN, NF_OP_ARGMAX | NF_OP_ARGMIN,
                                        NF_OP_MAXLOC | NF_OP_MINLOC};
  return op >= NF_BASIC_COUNT ? nf_bit(op)
                              : by_outputs[outputs] & (nf_op_is_max(op) ? NF_OPS_MAX : NF_OPS_MIN);
}

static unsigned chosen_outputs(const nf_limits *asked, const char *call) {
  return asked->outputs ? asked->outputs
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

bool nf_choose_ops(nf_target_desc *target, nf_error *error) {
  nf_limits *asked = &target->setup.limits;
  const char *call = target->call;
  const nf_language language = target->language;
  static const char *const names[] = {"", "`value`", "`index`", "`value` or `index`"};
  if (call && language == NF_BINARY)
    return nf_bad_input(error, "--call needs a file of C, C++, CUDA, OpenCL or Python source");
  if (language == NF_BINARY && nf_bit_count(asked->dtypes) > 1)
    return nf_bad_input(error, "a library's function takes one --dtype");
  if (!asked->ops)
    return nf_lacks_op(call ? "a call needs a --signature, or one --op or more"
                            : "a function needs a --signature, or one --op or more",
                       error);
  nf_mask ops = 0;
  for (nf_op op = 0; op < nf_op_count; op++) {
    const unsigned own = nf_ops[op]->outputs, judged = own & chosen_outputs(asked, call);
    if (!((asked->ops >> op) & 1))
      continue;
    if (nf_has_named_sizes(op) && (language != NF_BINARY || target->setup.worker.has_axis)) {
      ops |= nf_bit(op);
      continue;
    }
    if (!judged)
      return nf_bad_input(error, "%s names no output of %s: that is %s",
                          asked->outputs ? "--outputs" : "the call", nf_op_name(op), names[own]);
    if (language == NF_BINARY &&
        (nf_has_named_sizes(op) || strcmp(nf_ops[op]->arguments, nf_ops[NF_MAX]->arguments) != 0))
      return nf_bad_input(
          error, "for %s, give the library's header with a --call, and the library in --ldflags",
          nf_op_name(op));
    ops |= op_with(op, judged);
  }
  asked->ops = ops;
  return check_together(ops, call, error);
}

static bool misses_its_gpu(nf_catalog *catalog, const char *library) {
  nf_error ignored;
  size_t size = 0;
  char *bytes = nf_read_file(library, SIZE_MAX, &size, &ignored);
  const bool has_kernels = bytes && memmem(bytes, size, ".nv_fatbin", strlen(".nv_fatbin"));
  free(bytes);
  return has_kernels && !nf_has_gpu(catalog);
}

void nf_declare_function(nf_target_desc *target, nf_target *declared) {
  nf_limits *asked = &target->setup.limits;
  const nf_index_type index_type = target->setup.worker.index_type;
  const nf_op op = nf_first_bit(asked->ops);
  // No slice is longer than its indices can count.
  const int bits = nf_index_bits(index_type) - !index_type.is_unsigned;
  asked->most_ids = bits < 40 ? ((int64_t)1 << bits) - 1 : 0;
  asked->dtypes = asked->dtypes ? asked->dtypes : nf_bit(NF_F32);
  declared->outputs =
      op < NF_BASIC_COUNT ? 0 : nf_op_outputs(op, chosen_outputs(asked, target->call));
  const bool counts = op < NF_BASIC_COUNT
                          ? asked->ops & ~(nf_mask)(NF_OP_MAX | NF_OP_MIN)
                          : declared->outputs & NF_INDEX_OUTPUT ||
                                (nf_ops[op]->extras->name && nf_ops[op]->extras->role == NF_BOUNDS);
  declared->max_length = counts ? asked->most_ids : 0;
}

bool nf_add_function(nf_catalog *catalog, const nf_target_desc *asked, const char *module,
                     nf_error *error) {
  const bool is_binary = asked->language == NF_BINARY;
  if (nf_is_cuda(asked->setup.worker.device) && asked->language != NF_CUDA && !is_binary)
    return nf_cannot_test(error, "a .c or .cpp function runs on the CPU only");
  nf_target_desc *t = nf_catalog_append(catalog, asked);
  nf_target declared = {0};
  nf_declare_function(t, &declared);
  nf_target_set_entry(t, module, is_binary ? NF_ENTRY_ROWS : NF_ENTRY_ADAPTER,
                      is_binary ? t->function : "nanfuzz_adapter");
  const bool ok = nf_target_complete(t, &declared, error) &&
                  (t->call ? nf_compile_call(t, error) : nf_compile_function(t, error));
  t->setup.lacks_gpu =
      ok && is_binary && t->setup.worker.device == NF_CPU && misses_its_gpu(catalog, module);
  if (!ok)
    nf_catalog_drop_last(catalog);
  return ok;
}
