// The built-in kernels, as targets.
#include "families.cuh"
#include "reduce.cuh"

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
  return families::status_of(by_dtype[__builtin_ctz(call->dtype)](call), call);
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

#define HEAD(file) "#include \"" #file ".cuh\""
#define FLOATS float, double, __half, __nv_bfloat16
#define USUAL_TYPES float, double, __half, int64_t, uint8_t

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
    families::target<families::Rows, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                     uint64_t>("integers", "max,min,argmax,argmin,maxloc,minloc", HEAD(segment),
                               "builtin::rows_of(x, rows, n, is_max, false, value, index);"),
    families::target<families::Rows, USUAL_TYPES>(
        "absmax", "absmax", HEAD(segment),
        "builtin::rows_of(x, rows, n, true, true, value, index);"),
    families::target<families::Scan, USUAL_TYPES>(
        "scan", "cummax,cummin", HEAD(scan), "builtin::scan(x, rows, n, is_max, value, index);"),
    families::target<families::Segment, USUAL_TYPES>(
        "segment", "segmax,segmin", HEAD(segment),
        "builtin::segments_of(x, n, offsets, segments, is_max, value, index);",
        R"({"format": 1, "name": "builtin-segment", "base": "numpy", "empty": {"value": 0, "index": -1}})"),
    families::target<families::Scatter, float, double, int32_t, uint64_t>(
        "scatter", "scattermax,scattermin", HEAD(scatter),
        "builtin::scatter(x, ids, n, is_max, value);"),
    families::target<families::Pool, USUAL_TYPES>(
        "pool", "maxpool,adaptive-maxpool", HEAD(pool),
        "const int64_t *p = repro_params;\n"
        "builtin::pool(x, rows, {p[0], p[2], p[4], p[6], p[8]}, {p[1], p[3], p[5], p[7], p[9]}, "
        "value, index);"),
    families::target<families::Elementwise, USUAL_TYPES>(
        "elementwise", "maximum,minimum,clamp,relu", HEAD(elementwise),
        "const element *bounds = (const element *)repro_params;\n"
        "builtin::elementwise(x, (const element *)repro_extras[0], n, is_max, bounds[0], bounds[8 "
        "/ sizeof *x], *op_name == 'c', value);"),
    families::target<families::Order, USUAL_TYPES>(
        "order", "topk,sort,kth", HEAD(order),
        "const int64_t count = *op_name == 'k' ? 1 : *op_name == 't' ? repro_params[0] : n;\n"
        "builtin::sort(x, rows, n, *op_name == 'k' ? repro_params[0] - 1 : 0, count, *op_name == "
        "'t', value, index);",
        R"({"format": 1, "name": "builtin-order", "base": "numpy", "stable": true})", 1 << 17),
    families::target<families::Softmax, FLOATS>(
        "softmax", "softmax,logsoftmax,logsumexp", HEAD(softmax),
        "builtin::softmax(x, rows, n, builtin::Softmax(*op_name == 's' ? 0 : op_name[4] == 'o' ? 1 "
        ": 2), value);"),
    families::target<families::Sums<>, FLOATS>(
        "sums", "sum,mean,prod,var,norm,cumsum,segsum,scattersum", nullptr, nullptr),
    families::target<families::Layers<>, FLOATS>("layers", "rmsnorm,layernorm,cross-entropy",
                                                 nullptr, nullptr),
    families::target<families::Layers<>, FLOATS>("attention", "attention", nullptr, nullptr,
                                                 "numpy", 2048, "rows=1:64 heads=1:8 d=1:128"),
    families::target<families::Layers<>, FLOATS>("route", "route", nullptr, nullptr, "numpy", 4096,
                                                 "k=1:32"),
};

} // namespace

NF_PLUGIN(targets)
