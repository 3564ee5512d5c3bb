// cuDNN's reductions, and its layers that compare, in both NaN modes, as targets.
#include "layers.cuh"
#include "reduce_tensor.cuh"

#include <climits>
#include <cstdio>
#include <nanfuzz/target.h>

namespace {

template <typename T>
cudnnStatus_t run(const nf_call *call, bool propagates) {
  const auto *x = static_cast<const T *>(call->input->data);
  auto *value = static_cast<T *>(call->value->data);
  const auto is = [&](const char *op) { return strcmp(call->op_name, op) == 0; };
  const auto size = [&](const char *name) { return nf_call_size(call, name); };
  const DLTensor *y = nf_call_tensor(call, "y");
  if (y || is("relu"))
    return elementwise(x, y ? static_cast<const T *>(y->data) : nullptr, call->length, call->is_max,
                       propagates, value);
  if (is("maxpool"))
    return max_pool(
        x, call->rows,
        {size("height"), size("out_height"), size("window_h"), size("stride_h"), size("pad_h")},
        {size("width"), size("out_width"), size("window_w"), size("stride_w"), size("pad_w")},
        propagates, value);
  if (is("softmax") || is("logsoftmax"))
    return softmax(x, call->input->ndim, call->input->shape, call->axes, is("logsoftmax"), value);
  const bool has_index = call->op & (NF_OP_MAXLOC | NF_OP_MINLOC);
  return reduce_tensor(x, call->input->ndim, call->input->shape, call->axes, call->rows,
                       op_named(call->op_name), propagates, value,
                       has_index ? static_cast<int64_t *>(call->index->data) : nullptr);
}

template <bool Propagates>
nf_status reduce(const nf_call *call) {
  if (call->rows * call->length > INT_MAX)
    return NF_UNSUPPORTED;
  const cudnnStatus_t status = (call->dtype == NF_DTYPE_F32   ? run<float>
                                : call->dtype == NF_DTYPE_F64 ? run<double>
                                                              : run<__half>)(call, Propagates);
  if (!status)
    return NF_OK;
  snprintf(call->message, call->message_size, "%s", cudnnGetErrorString(status));
  return status / 1000 == CUDNN_STATUS_NOT_SUPPORTED / 1000 ? NF_UNSUPPORTED
         : status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED ||
                 status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED
             ? NF_OUT_OF_MEMORY
             : NF_ERROR;
}

// What comes out in place of a NaN that is not propagated is not spelled out.
const char silent[] = R"({"format": 1, "name": "cudnn-not-propagate", "accuracy": "unspecified"})";
const char propagating[] =
    R"({"format": 1, "name": "cudnn-propagate", "nan": "propagate",
  "signalling_nan": "unspecified", "sources": {
  "nan": "cudnn_ops.h, cudnnReduceTensor: CUDNN_PROPAGATE_NAN applies to min and max"}})";

template <bool Propagates>
nf_target target(const char *name, const char *summary, uint32_t ops) {
  static char version[32];
  const int number = int(cudnnGetVersion());
  snprintf(version, sizeof version, "cuDNN %d.%d.%d", number / 10000, number / 100 % 100,
           number % 100);
  const bool has_index = ops & NF_OP_MAXLOC;
  nf_target t = {};
  t.name = name;
  t.summary = summary;
  t.reduce = reduce<Propagates>;
  t.ops = ops;
  t.dtypes = NF_DTYPE_F32 | NF_DTYPE_F64 | NF_DTYPE_F16;
  t.takes =
      has_index ? NF_TAKES_ANY_AXIS : NF_TAKES_AXIS_SETS; // how it flattens several is not said
  t.flags = NF_USES_CUDA;
  t.contract = Propagates ? propagating : silent;
  t.version = version;
  t.min_length = 2; // it refuses a reduction that changes no dim
  t.repro_head = "#include \"reduce_tensor.cuh\"";
#define CALL(propagates, index)                                                                    \
  "if (reduce_tensor(x, rank, shape, axes, rows, op_named(op_name), " #propagates                  \
  ", value, " #index "))\n  exit(2);"
  t.repro_call = Propagates  ? has_index ? CALL(true, index) : CALL(true, nullptr)
                  : has_index ? CALL(false, index)
                             : CALL(false, nullptr);
  return t;
}

const char propagating_layer[] =
    R"({"format": 1, "name": "cudnn-layer-propagate", "nan": "propagate",
  "signalling_nan": "unspecified", "accuracy": "unspecified", "sources": {
  "nan": "cuDNN's API reference, cudnnNanPropagation_t: NaN numbers are propagated"}})";

template <bool Propagates>
nf_target other(const char *name, const char *summary, const char *ops, const char *call) {
  const bool is_reduction = strstr(call, "reduce_tensor");
  nf_target t = target<Propagates>(name, summary, 0);
  t.op_names = ops;
  t.outputs = NF_OUTPUT_VALUE;
  t.repro_call = call;
  if (strstr(ops, "sum"))
    t.contract = propagating_layer;
  if (is_reduction)
    return t;
  t.takes = NF_TAKES_ANY_AXIS;
  t.min_length = 0;
  t.contract = Propagates ? propagating_layer : silent;
  t.repro_head = "#include \"layers.cuh\"";
  return t;
}

// The call's arguments come before and after the mode.
#define IN_MODE(mode, propagates, name, summary, ops, before, after)                               \
  other<propagates>(mode name, summary, ops,                                                       \
                    "if (" before ", " #propagates ", " after ")\n  exit(2);")
#define BOTH(...)                                                                                  \
  IN_MODE("propagate/", true, __VA_ARGS__), IN_MODE("not-propagate/", false, __VA_ARGS__)

const nf_target targets[] = {
    target<true>("propagate/value", "cudnnReduceTensor, CUDNN_PROPAGATE_NAN",
                 NF_OP_MAX | NF_OP_MIN),
    target<true>("propagate/index", "the same, with indices", NF_OP_MAXLOC | NF_OP_MINLOC),
    target<false>("not-propagate/value", "cudnnReduceTensor, CUDNN_NOT_PROPAGATE_NAN",
                  NF_OP_MAX | NF_OP_MIN),
    target<false>("not-propagate/index", "the same, with indices", NF_OP_MAXLOC | NF_OP_MINLOC),
    BOTH("absmax", "cudnnReduceTensor, AMAX", "absmax",
         "reduce_tensor(x, rank, shape, axes, rows, op_named(op_name)", "value, nullptr)"),
    IN_MODE("", true, "sums", "cudnnReduceTensor: ADD, AVG, MUL and NORM2", "sum,mean,prod,norm",
            "reduce_tensor(x, rank, shape, axes, rows, op_named(op_name)", "value, nullptr)"),
    BOTH("pool", "cudnnPoolingForward", "maxpool",
         "max_pool(x, rows, {height, out_height, window_h, stride_h, pad_h},\n"
         "    {width, out_width, window_w, stride_w, pad_w}",
         "value)"),
    BOTH("op-tensor", "cudnnOpTensor", "maximum,minimum", "elementwise(x, y, n, is_max", "value)"),
    BOTH("relu", "cudnnActivationForward", "relu", "elementwise<element>(x, nullptr, n, true",
         "value)"),
    other<false>("softmax", "cudnnSoftmaxForward, ACCURATE and LOG", "softmax,logsoftmax",
                 "if (softmax(x, rank, shape, axes, *op_name == 'l', value))\n  exit(2);"),
};

} // namespace

NF_PLUGIN(targets)
