// CUB's reductions, scans and sorts, as targets.
#include <climits>
#include <cstdio>
#include <cub/version.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <nanfuzz/target.h>

// typed.cuh, compiled once for each type.
template <typename T>
cudaError_t run(const nf_call *call, bool segmented);
// others.cu. `which` is a Sort.
cudaError_t run_scan(const nf_call *call);
cudaError_t run_sort(const nf_call *call, int which);
cudaError_t run_sums(const nf_call *call);

namespace {

// Scratch memory then stays in the pool, and is not given back at every synchronization.
cudaError_t keep_pool_memory() {
  int device = 0;
  cudaMemPool_t pool = nullptr;
  uint64_t threshold = UINT64_MAX;
  cudaGetDevice(&device);
  cudaDeviceGetDefaultMemPool(&pool, device);
  return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
}

template <bool Segmented>
cudaError_t run_reduce(const nf_call *call) {
  // In the order of NF_DTYPE_*.
  constexpr cudaError_t (*by_dtype[])(const nf_call *, bool) = {run<float>, run<double>,
                                                                run<__half>, run<__nv_bfloat16>};
  return by_dtype[__builtin_ctz(call->dtype)](call, Segmented);
}

template <int Which>
cudaError_t run_one_sort(const nf_call *call) {
  return run_sort(call, Which);
}

template <cudaError_t (*Run)(const nf_call *), bool CountsInInts = true>
nf_status enter(const nf_call *call) {
  static const cudaError_t pool_error = keep_pool_memory();
  if (CountsInInts && call->rows * call->length > INT_MAX)
    return NF_UNSUPPORTED;
  cudaError_t error = pool_error ? pool_error : Run(call);
  cudaError_t last = cudaGetLastError();
  if (!error && !last)
    return NF_OK;
  snprintf(call->message, call->message_size, "%s", cudaGetErrorString(error ? error : last));
  return error == cudaErrorMemoryAllocation ? NF_OUT_OF_MEMORY : NF_ERROR;
}

// The documents say nothing of NaN, or of the sign of a zero.
const char value_contract[] =
    R"({"format": 1, "name": "cub-value", "initial": "losing-finite", "sources": {
  "initial": "device_reduce.cuh and device_segmented_reduce.cuh, Min and Max: numeric_limits max() or lowest() is the initial value"}})";

// For DeviceReduce::ArgMax, the comment in CUB 3.0 gives max() for empty input. That is a slip,
// which later releases correct to lowest().
const char index_contract[] = R"({"format": 1, "name": "cub-index", "ties": "first",
  "empty": {"value": "losing-finite", "index": 1}, "sources": {
  "ties": "device_reduce.cuh and device_segmented_reduce.cuh, ArgMin and ArgMax: finds the first extreme",
  "empty": "the same: zero-length input gives numeric_limits max() or lowest(), and index 1"}})";

// The operators are nanfuzz's, and compare with <.
const char scan_contract[] = R"({"format": 1, "name": "cub-scan", "nan": "not-allowed", "sources": {
  "nan": "device_scan.cuh: an operator that is not associative has no one result"}})";
const char merge_contract[] =
    R"({"format": 1, "name": "cub-merge", "nan": "not-allowed", "sources": {
  "nan": "device_merge_sort.cuh: the comparison must be a strict weak ordering"}})";

// It is stable too, but does not take NaNs with other bits for equal.
const char radix_contract[] = R"({"format": 1, "name": "cub-radix", "nan_order": "by-sign",
  "sources": {"nan_order": "device_radix_sort.cuh: NaNs are sorted according to their bits"}})";
const char stable_contract[] = R"({"format": 1, "name": "cub-stable", "stable": true, "sources": {
  "stable": "device_segmented_sort.cuh, StableSortPairs: equivalent elements keep their order"}})";

const char *version() {
  static char text[64];
  snprintf(text, sizeof text, "CUB %d.%d.%d, nvcc %d.%d", CUB_MAJOR_VERSION, CUB_MINOR_VERSION,
           CUB_SUBMINOR_VERSION, __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
  return text;
}

nf_target target(bool segmented, const char *name, uint32_t op, const char *summary,
                 const char *call) {
  nf_target t = {};
  t.name = name;
  t.summary = summary;
  t.reduce = segmented ? enter<run_reduce<true>> : enter<run_reduce<false>, (CUB_VERSION < 200800)>;
  t.ops = op;
  t.dtypes = NF_DTYPE_F32 | NF_DTYPE_F64 | NF_DTYPE_F16 | NF_DTYPE_BF16;
  t.takes = NF_TAKES_UNALIGNED | NF_TAKES_EMPTY;
  t.flags = NF_USES_CUDA | NF_CONCURRENT;
  t.contract = op & (NF_OP_MIN | NF_OP_MAX) ? value_contract : index_contract;
  t.version = version();
  t.max_rows = segmented ? 0 : 16; // a call each
  t.repro_head = segmented ? "#include \"segmented_reduce.cuh\"" : "#include \"device_reduce.cuh\"";
  t.repro_call = call;
  return t;
}

nf_target ragged(const char *name, uint32_t outputs, const char *summary, const char *call) {
  nf_target t = target(true, name, 0, summary, call);
  t.op_names = "segmax,segmin";
  t.outputs = outputs;
  t.contract = outputs == NF_OUTPUT_VALUE ? value_contract : index_contract;
  return t;
}

nf_target other(const char *name, const char *summary, nf_status (*run)(const nf_call *),
                const char *contract, bool is_segmented, const char *call) {
  const bool is_scan = contract == scan_contract;
  nf_target t = target(is_segmented, name, 0, summary, call);
  t.reduce = run;
  t.op_names = is_scan ? "cummax,cummin" : "sort";
  t.outputs = is_scan ? NF_OUTPUT_VALUE : 0;
  t.dtypes = NF_DTYPE_F32;
  t.takes = NF_TAKES_UNALIGNED;
  t.contract = contract;
  t.repro_head = is_scan ? "#include \"device_scan.cuh\"" : "#include \"device_sort.cuh\"";
  return t;
}

nf_target sums(const char *name, const char *op, const char *summary, const char *call) {
  nf_target t = target(strcmp(op, "segsum") == 0, name, 0, summary, call);
  t.reduce = enter<run_sums>;
  t.op_names = op;
  t.dtypes = NF_DTYPE_F32;
  t.takes = NF_TAKES_UNALIGNED;
  t.contract = R"({"format": 1, "name": "cub-sum", "nan": "propagate", "accuracy": "unspecified",
  "sources": {"nan": "IEEE 754: arithmetic on a NaN gives a NaN"}})";
  t.repro_head = "#include \"device_sums.cuh\"";
  return t;
}

#define RAGGED(name, outputs, max, min)                                                            \
  ragged("ragged/" name, outputs,                                                                  \
         "cub::DeviceSegmentedReduce::" #max " and " #min ", any offsets",                         \
         "repro_require((is_max ? ragged_reduce<Which::" #max ", element>\n"                       \
         "  : ragged_reduce<Which::" #min                                                          \
         ", element>)(x, offsets, segments, value, index, nullptr));")
#define SORT(name, number, which, contract, is_segmented)                                          \
  other("sort/" name, "cub::Device" #which "Sort, on pairs", enter<run_one_sort<number>>,          \
        contract, is_segmented,                                                                    \
        "repro_require(device_sort<Sort::" #which ">(x, rows, n, value, index));")
#define WHOLE(name, op, which)                                                                     \
  target(false, "reduce/" name, op, "cub::DeviceReduce::" #which,                                  \
         "repro_require(device_reduce<Which::" #which ">(x, rows, n, value, index));")
#define SEGMENTED(name, op, which)                                                                 \
  target(true, "segmented/" name, op, "cub::DeviceSegmentedReduce::" #which,                       \
         "repro_require(segmented_reduce<Which::" #which ">(x, rows, n, value, index));")

const nf_target targets[] = {
    WHOLE("min", NF_OP_MIN, Min),
    WHOLE("max", NF_OP_MAX, Max),
    WHOLE("argmin", NF_OP_MINLOC, ArgMin),
    WHOLE("argmax", NF_OP_MAXLOC, ArgMax),
    SEGMENTED("min", NF_OP_MIN, Min),
    SEGMENTED("max", NF_OP_MAX, Max),
    SEGMENTED("argmin", NF_OP_MINLOC, ArgMin),
    SEGMENTED("argmax", NF_OP_MAXLOC, ArgMax),
    RAGGED("value", NF_OUTPUT_VALUE, Max, Min),
    RAGGED("index", 0, ArgMax, ArgMin),
    other("scan", "cub::DeviceScan::InclusiveScan", enter<run_scan>, scan_contract, false,
          "repro_require(device_scan(x, rows, n, is_max, value));"),
    SORT("radix", 0, Radix, radix_contract, false),
    SORT("segmented-radix", 1, SegmentedRadix, radix_contract, true),
    SORT("segmented", 2, Segmented, stable_contract, true),
    SORT("merge", 3, Merge, merge_contract, false),
    sums("sums/reduce", "sum", "cub::DeviceReduce::Sum",
         "repro_require(device_sums(x, rows, n, false, value));"),
    sums("sums/scan", "cumsum", "cub::DeviceScan::InclusiveSum",
         "repro_require(device_sums(x, rows, n, true, value));"),
    sums("sums/ragged", "segsum", "cub::DeviceSegmentedReduce::Sum",
         "repro_require(ragged_sums(x, offsets, segments, value));"),
};

} // namespace

NF_PLUGIN(targets)
