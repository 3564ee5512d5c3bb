// CUDA's min and max of two operands, as targets.
#include "operands.cuh"

#include <cstdio>
#include <nanfuzz/target.h>

namespace {

template <typename Function, typename T>
void run(const nf_call *call) {
  reduce_pairs<Function>(static_cast<const T *>(call->input->data), call->rows,
                         call->op == NF_OP_MAX, static_cast<T *>(call->value->data),
                         static_cast<cudaStream_t>(call->stream));
}

// The instruction is there only in code that was compiled for compute capability 8.0 or later.
bool has_max_nan() {
  cudaFuncAttributes attributes = {};
  cudaFuncGetAttributes(&attributes, apply_to_pairs<PtxMaxNan, float>);
  return attributes.ptxVersion >= 80;
}

template <typename Function, typename First, typename Second>
nf_status reduce(const nf_call *call) {
  if (std::is_same_v<Function, PtxMaxNan> && !has_max_nan())
    return NF_UNSUPPORTED;
  (call->dtype & (NF_DTYPE_F32 | NF_DTYPE_F16) ? run<Function, First>
                                               : run<Function, Second>)(call);
  const cudaError_t error = cudaGetLastError();
  snprintf(call->message, call->message_size, "%s", error ? cudaGetErrorString(error) : "");
  return error ? NF_ERROR : NF_OK;
}

const char fmax_contract[] = R"({"format": 1, "name": "cuda-fmax", "base": "c-fmax",
  "signalling_nan": "as-quiet", "sources": {
  "signalling_nan": "the CUDA Programming Guide, on the floating-point standard: they are handled as quiet",
  "nan": "crt/math_functions.h, fmaxf and fminf: with one NaN, the numeric argument",
  "all_nan": "the same: NaN, if both are"}})";
const char hmax_contract[] = R"({"format": 1, "name": "cuda-hmax", "nan": "skip",
  "all_nan": {"value": "nan"}, "nan_bits": "canonical", "zeros": "ordered", "sources": {
  "nan": "cuda_fp16.h and cuda_bf16.h, __hmax and __hmin: with one NaN, the other input",
  "nan_bits": "the same: the canonical NaN, if both are", "zeros": "the same: +0.0 > -0.0"}})";
const char hmax_nan_contract[] = R"({"format": 1, "name": "cuda-hmax-nan", "nan": "propagate",
  "nan_bits": "canonical", "zeros": "ordered", "sources": {
  "nan": "cuda_fp16.h and cuda_bf16.h, __hmax_nan and __hmin_nan: the canonical NaN, if either is",
  "zeros": "the same: +0.0 > -0.0"}})";
const char ptx_contract[] = R"({"format": 1, "name": "ptx-max-nan", "nan": "propagate",
  "nan_bits": "canonical", "zeros": "ordered", "sources": {
  "nan": "the PTX ISA, max and min: with .NaN, the canonical NaN if either input is NaN",
  "zeros": "the same: +0.0 > -0.0"}})";

nf_target target(const char *name, const char *summary, nf_status (*function)(const nf_call *),
                 uint32_t dtypes, const char *contract, const char *call) {
  static char version[32];
  snprintf(version, sizeof version, "CUDA %d.%d", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
  nf_target t = {};
  t.name = name;
  t.summary = summary;
  t.reduce = function;
  t.ops = NF_OP_MAX | NF_OP_MIN;
  t.dtypes = dtypes;
  t.flags = NF_USES_CUDA | NF_CONCURRENT;
  t.contract = contract;
  t.version = version;
  t.min_length = t.max_length = 2;
  t.repro_head = "#include \"operands.cuh\"";
  t.repro_call = call;
  return t;
}

constexpr uint32_t wide = NF_DTYPE_F32 | NF_DTYPE_F64, narrow = NF_DTYPE_F16 | NF_DTYPE_BF16;
#define CALL(Function) "reduce_pairs<" #Function ">(x, rows, is_max, value);"

const nf_target targets[] = {
    target("fmax", "fmaxf, fminf, fmax and fmin", reduce<Fmax, float, double>, wide, fmax_contract,
           CALL(Fmax)),
    target("hmax", "__hmax and __hmin", reduce<Hmax, __half, __nv_bfloat16>, narrow, hmax_contract,
           CALL(Hmax)),
    target("hmax-nan", "__hmax_nan and __hmin_nan", reduce<HmaxNan, __half, __nv_bfloat16>, narrow,
           hmax_nan_contract, CALL(HmaxNan)),
    target("ptx-max-nan", "PTX max.NaN.f32 and min.NaN.f32", reduce<PtxMaxNan, float, float>,
           NF_DTYPE_F32, ptx_contract, CALL(PtxMaxNan)),
    target("std-max", "cuda::std::max and min", reduce<StdMax, float, double>, wide, "cxx",
           CALL(StdMax)),
};

} // namespace

NF_PLUGIN(targets)
