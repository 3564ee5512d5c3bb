// Thrust's min_element, max_element and minmax_element, as targets.
#include "extrema.cuh"

#include <cstdio>
#include <nanfuzz/target.h>

namespace {

template <bool Both>
nf_status reduce(const nf_call *call) try {
  auto *index = static_cast<int64_t *>(call->index->data);
  const bool is_max = call->op == NF_OP_ARGMAX;
  if (call->dtype == NF_DTYPE_F32)
    find_extreme(static_cast<const float *>(call->input->data), call->rows, call->length, is_max,
                 Both, index);
  else
    find_extreme(static_cast<const double *>(call->input->data), call->rows, call->length, is_max,
                 Both, index);
  return NF_OK;
} catch (const std::bad_alloc &) {
  return NF_OUT_OF_MEMORY;
} catch (const std::exception &error) {
  snprintf(call->message, call->message_size, "%s", error.what());
  return NF_ERROR;
}

const char contract[] = R"({"format": 1, "name": "thrust", "nan": "not-allowed", "ties": "first",
  "empty": {"index": 0}, "sources": {
  "nan": "thrust/extrema.h: the elements must be LessThan Comparable",
  "ties": "the same: the first iterator, for both ends of minmax_element too",
  "empty": "the same: the end of the range"}})";

nf_target target(const char *name, uint32_t ops) {
  static char version[32];
  snprintf(version, sizeof version, "Thrust %d.%d.%d", THRUST_MAJOR_VERSION, THRUST_MINOR_VERSION,
           THRUST_SUBMINOR_VERSION);
  const bool both = ops == (NF_OP_ARGMAX | NF_OP_ARGMIN);
  nf_target t = {};
  t.name = name;
  t.reduce = both ? reduce<true> : reduce<false>;
  t.ops = ops;
  t.dtypes = NF_DTYPE_F32 | NF_DTYPE_F64;
  t.takes = NF_TAKES_UNALIGNED | NF_TAKES_EMPTY;
  t.flags = NF_USES_CUDA;
  t.contract = contract;
  t.version = version;
  t.max_rows = 16; // a call each
  t.repro_head = "#include \"extrema.cuh\"";
  t.repro_call = both ? "find_extreme(x, rows, n, is_max, true, index);"
                      : "find_extreme(x, rows, n, is_max, false, index);";
  return t;
}

const nf_target targets[] = {target("min_element", NF_OP_ARGMIN),
                             target("max_element", NF_OP_ARGMAX),
                             target("minmax_element", NF_OP_ARGMAX | NF_OP_ARGMIN)};

} // namespace

NF_PLUGIN(targets)
