// The built-in kernels, as targets.
#include "reduce.cuh"

#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <nanfuzz/target.h>

namespace {

template <typename Order, typename T>
cudaError_t reduce_as(const nf_call *call) {
  const DLTensor *x = call->input;
  const bool has_index = !(call->op & (NF_OP_MAX | NF_OP_MIN));
  return builtin::reduce<Order>(static_cast<const T *>(x->data), x->ndim, x->shape, x->strides,
                                call->axes, call->rows, call->length, (call->op & NF_OPS_MAX) != 0,
                                static_cast<T *>(call->value->data),
                                has_index ? static_cast<int64_t *>(call->index->data) : nullptr,
                                static_cast<cudaStream_t>(call->stream));
}

template <typename Order>
nf_status reduce(const nf_call *call) {
  // In the order of NF_DTYPE_*.
  constexpr cudaError_t (*by_dtype[])(const nf_call *) = {
      reduce_as<Order, float>,         reduce_as<Order, double>,
      reduce_as<Order, __half>,        reduce_as<Order, __nv_bfloat16>,
      reduce_as<Order, __nv_fp8_e4m3>, reduce_as<Order, __nv_fp8_e5m2>};
  cudaError_t error = by_dtype[__builtin_ctz(call->dtype)](call);
  if (error == cudaSuccess)
    return NF_OK;
  snprintf(call->message, call->message_size, "%s", cudaGetErrorString(error));
  return error == cudaErrorMemoryAllocation ? NF_OUT_OF_MEMORY : NF_ERROR;
}

template <typename Order>
nf_target target(const char *name, const char *summary, const char *contract) {
  nf_target t = {};
  t.name = name;
  t.summary = summary;
  t.reduce = reduce<Order>;
  t.ops = NF_OPS_MAX | NF_OPS_MIN;
  t.dtypes = NF_DTYPE_F32 | NF_DTYPE_F64 | NF_DTYPE_F16 | NF_DTYPE_BF16 | NF_DTYPE_F8E4M3 |
             NF_DTYPE_F8E5M2;
  t.takes = NF_TAKES_AXIS_SETS | NF_TAKES_STRIDES | NF_TAKES_REVERSED | NF_TAKES_BROADCAST |
            NF_TAKES_UNALIGNED | NF_TAKES_EMPTY;
  t.flags = NF_USES_CUDA | NF_CONCURRENT;
  t.contract = contract;
  t.repro_head = "#include \"reduce.cuh\"";
#define CALL(order)                                                                                \
  "builtin::reduce<builtin::" #order                                                               \
  ">(x, rank, shape, strides, axes, rows, n, is_max, value, index);"
  t.repro_call = std::is_same_v<Order, builtin::Skip> ? CALL(Skip) : CALL(Propagate);
  return t;
}

// Each promises all that its preset does, and fills in what the preset leaves open.
const nf_target targets[] = {
    target<builtin::Propagate>(
        "propagate", "correct kernels that propagate NaN",
        R"({"format": 1, "name": "builtin-propagate", "base": "numpy", "zeros": "equal",
                      "nan_bits": "input", "empty": {"value": "nan", "index": -1}})"),
    target<builtin::Skip>(
        "skip", "correct kernels that skip NaN",
        R"({"format": 1, "name": "builtin-skip", "base": "numpy-nan", "zeros": "equal",
                     "signalling_nan": "as-quiet", "all_nan": {"value": "nan", "index": 0},
                     "empty": {"value": "nan", "index": -1}})"),
};

} // namespace

NF_PLUGIN(targets)
