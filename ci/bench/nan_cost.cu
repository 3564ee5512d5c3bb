// The built-in kernels with their NaN test and without it, for `nanfuzz bench`.
#include "../../kernels/builtin/reduce.cuh"

#include <nanfuzz/target.h>

struct Unaware {
  static constexpr float lowest = -INFINITY;
  static __device__ bool beats(float x, float best) { return x > best; }
};

template <typename Order>
static nf_target target(const char *name, const char *contract) {
  nf_target t = {};
  t.name = name;
  t.reduce = [](const nf_call *call) {
    const DLTensor *x = call->input;
    auto *index = static_cast<int64_t *>(call->op == NF_OP_MAX ? nullptr : call->index->data);
    return builtin::reduce<Order>(static_cast<const float *>(x->data), x->ndim, x->shape,
                                  x->strides, call->axes, call->rows, call->length, true,
                                  static_cast<float *>(call->value->data), index,
                                  static_cast<cudaStream_t>(call->stream))
               ? NF_ERROR
               : NF_OK;
  };
  t.ops = NF_OP_MAX | NF_OP_MAXLOC;
  t.dtypes = NF_DTYPE_F32;
  t.takes = NF_TAKES_AXIS_SETS;
  t.flags = NF_USES_CUDA | NF_CONCURRENT;
  t.contract = contract;
  return t;
}

static const nf_target targets[] = {
    target<Unaware>("unaware", R"({"format": 1, "base": "numpy", "nan": "not-allowed"})"),
    target<builtin::Propagate>("propagate", "numpy")};
NF_PLUGIN(targets)
