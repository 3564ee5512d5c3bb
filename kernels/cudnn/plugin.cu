// cudnnReduceTensor's MIN and MAX in both NaN modes, as targets.
#include "reduce_tensor.cuh"

#include <climits>
#include <cstdio>
#include <nanfuzz/target.h>

namespace {

template <typename T>
cudnnStatus_t run(const nf_call *call, bool propagates) {
  const bool has_index = call->op & (NF_OP_MAXLOC | NF_OP_MINLOC);
  return reduce_tensor(static_cast<const T *>(call->input->data), call->input->ndim,
                       call->input->shape, call->axes, call->rows, (call->op & NF_OPS_MAX) != 0,
                       propagates, static_cast<T *>(call->value->data),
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
const char silent[] = R"({"format": 1, "name": "cudnn-not-propagate"})";
const char propagating[] =
    R"({"format": 1, "name": "cudnn-propagate", "nan": "propagate", "sources": {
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
  "if (reduce_tensor(x, rank, shape, axes, rows, is_max, " #propagates ", value, " #index          \
  "))\n  exit(2);"
  t.repro_call = Propagates  ? has_index ? CALL(true, index) : CALL(true, nullptr)
                  : has_index ? CALL(false, index)
                             : CALL(false, nullptr);
  return t;
}

const nf_target targets[] = {
    target<true>("propagate/value", "cudnnReduceTensor, CUDNN_PROPAGATE_NAN",
                 NF_OP_MAX | NF_OP_MIN),
    target<true>("propagate/index", "the same, with indices", NF_OP_MAXLOC | NF_OP_MINLOC),
    target<false>("not-propagate/value", "cudnnReduceTensor, CUDNN_NOT_PROPAGATE_NAN",
                  NF_OP_MAX | NF_OP_MIN),
    target<false>("not-propagate/index", "the same, with indices", NF_OP_MAXLOC | NF_OP_MINLOC),
};

} // namespace

NF_PLUGIN(targets)
