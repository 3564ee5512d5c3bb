// The three historic bugs as targets: `faults/NAME`, and with FIXED, `fixed/NAME`.
#include "arrayfire_index.cuh"
#include "clang_min.cuh"
#include "declare.cuh"
#include "torch_nan.cuh"

namespace {

using RowFunction = void(const float *, int64_t, int64_t, bool, float *, int64_t *);

template <RowFunction Function>
nf_status call_rows(const nf_call *call) {
  Function(static_cast<const float *>(call->input->data), call->rows, call->length,
           (call->op & NF_OPS_MAX) != 0, static_cast<float *>(call->value->data),
           static_cast<int64_t *>(call->index->data));
  return launch_status(call);
}

// A kernel in `space`.cuh.
#define KERNEL(space)                                                                              \
  Code {                                                                                           \
    call_rows<space::reduce>, NF_DTYPE_F32, HEAD(space),                                           \
        #space "::reduce(x, rows, n, is_max, value, index);"                                       \
  }

const char arrayfire[] = R"({"format": 1, "name": "arrayfire", "nan": "skip",
  "sources": {"nan": "af/algorithm.h, min with location: NaN values are ignored"}})";

const nf_target targets[] = {
    fault(KERNEL(torch_nan), "torch-nan", "PyTorch 0.4: the next comparison overwrites a NaN",
          NF_OP_MAX | NF_OP_MIN),
    fault(KERNEL(clang_min), "clang-min", "clang's CUDA std::min: the second operand wins",
          NF_OP_MIN, 0, "cxx", 2),
    fault(KERNEL(arrayfire_index), "arrayfire-index", "ArrayFire: idle lanes win ties with +inf",
          NF_OP_MINLOC, 0, arrayfire),
};

} // namespace

NF_PLUGIN(targets)
