// CUB's DeviceReduce and DeviceSegmentedReduce, as targets.
#include <climits>
#include <cstdio>
#include <cub/version.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <nanfuzz/target.h>

// typed.cuh, compiled once for each type.
template <typename T>
cudaError_t run(const nf_call *call, bool segmented);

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
nf_status reduce(const nf_call *call) {
  // In the order of NF_DTYPE_*.
  constexpr cudaError_t (*by_dtype[])(const nf_call *, bool) = {run<float>, run<double>,
                                                                run<__half>, run<__nv_bfloat16>};
  static const cudaError_t pool_error = keep_pool_memory();
  if ((Segmented || CUB_VERSION < 200800) && call->rows * call->length > INT_MAX)
    return NF_UNSUPPORTED;
  cudaError_t error =
      pool_error ? pool_error : by_dtype[__builtin_ctz(call->dtype)](call, Segmented);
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
  t.reduce = segmented ? reduce<true> : reduce<false>;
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
};

} // namespace

NF_PLUGIN(targets)
