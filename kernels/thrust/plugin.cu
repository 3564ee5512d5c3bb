// Thrust's algorithms that compare or add, as targets.
#include "algorithms.cuh"
#include "extrema.cuh"

#include <cstdio>
#include <nanfuzz/target.h>

namespace {

template <bool Both>
void run_search(const nf_call *call) {
  auto *index = static_cast<int64_t *>(call->index->data);
  const bool is_max = call->op == NF_OP_ARGMAX;
  if (call->dtype == NF_DTYPE_F32)
    find_extreme(static_cast<const float *>(call->input->data), call->rows, call->length, is_max,
                 Both, index);
  else
    find_extreme(static_cast<const double *>(call->input->data), call->rows, call->length, is_max,
                 Both, index);
}

void run_other(const nf_call *call) {
  const auto *x = static_cast<const float *>(call->input->data);
  auto *value = static_cast<float *>(call->value->data);
  if (const DLTensor *y = nf_call_tensor(call, "y"))
    transform_pairs(x, static_cast<const float *>(y->data), call->length, call->is_max, value);
  else if (const DLTensor *offsets = nf_call_tensor(call, "offsets"))
    reduce_segments(x, call->length, static_cast<const int64_t *>(offsets->data),
                    nf_call_size(call, "segments"), call->is_max, value);
  else if (strcmp(call->op_name, "sort") == 0)
    sort_rows(x, call->rows, call->length, value, static_cast<int64_t *>(call->index->data));
  else if (strstr(call->op_name, "sum"))
    sum_rows(x, call->rows, call->length, *call->op_name == 'c', value);
  else
    scan_rows(x, call->rows, call->length, call->is_max, value);
}

template <void (*Run)(const nf_call *)>
nf_status enter(const nf_call *call) try {
  Run(call);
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
  t.reduce = both ? enter<run_search<true>> : enter<run_search<false>>;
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

const char other_contract[] = R"({"format": 1, "name": "thrust-other", "nan": "not-allowed",
  "stable": true, "sources": {
  "nan": "thrust/sort.h: the elements must be LessThan Comparable; and with a NaN, maximum is not associative",
  "stable": "thrust/sort.h, stable_sort_by_key: equivalent elements keep their order"}})";

const char sum_contract[] = R"({"format": 1, "name": "thrust-sum", "nan": "propagate",
  "accuracy": "unspecified", "sources": {"nan": "IEEE 754: arithmetic on a NaN gives a NaN"}})";

nf_target other(const char *name, const char *ops, const char *call) {
  nf_target t = target(name, 0);
  t.reduce = enter<run_other>;
  t.op_names = ops;
  t.outputs = strcmp(ops, "sort") == 0 ? 0 : NF_OUTPUT_VALUE;
  t.dtypes = NF_DTYPE_F32;
  t.takes = NF_TAKES_UNALIGNED;
  t.contract = strstr(ops, "sum") ? sum_contract : other_contract;
  t.repro_head = "#include \"algorithms.cuh\"";
  t.repro_call = call;
  return t;
}

const nf_target targets[] = {
    target("min_element", NF_OP_ARGMIN),
    target("max_element", NF_OP_ARGMAX),
    target("minmax_element", NF_OP_ARGMAX | NF_OP_ARGMIN),
    other("inclusive_scan", "cummax,cummin", "scan_rows(x, rows, n, is_max, value);"),
    other("transform", "maximum,minimum", "transform_pairs(x, y, n, is_max, value);"),
    other("reduce_by_key", "segmax,segmin",
          "reduce_segments(x, n, offsets, segments, is_max, value);"),
    other("stable_sort_by_key", "sort", "sort_rows(x, rows, n, value, index);"),
    other("sums", "sum,cumsum", "sum_rows(x, rows, n, *op_name == 'c', value);"),
};

} // namespace

NF_PLUGIN(targets)
