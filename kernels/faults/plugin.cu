// The faulty kernels as targets: `faults/NAME`, and with FIXED, `fixed/NAME`.
#include "arrayfire_index.cuh"
#include "clang_min.cuh"
#include "torch_nan.cuh"

#include <nanfuzz/target.h>

namespace {

using RowFunction = void(const float *, int64_t, int64_t, bool, float *, int64_t *);

template <RowFunction Function>
nf_status call_rows(const nf_call *call) {
  Function(static_cast<const float *>(call->input->data), call->rows, call->length,
           (call->op & NF_OPS_MAX) != 0, static_cast<float *>(call->value->data),
           static_cast<int64_t *>(call->index->data));
  return cudaGetLastError() == cudaSuccess ? NF_OK : NF_ERROR;
}

nf_target fault(nf_status (*reduce)(const nf_call *), const char *head, const char *call,
                const char *name, const char *summary, uint32_t ops, const char *contract,
                int64_t length = 0) {
  nf_target t = {};
  t.name = name;
  t.summary = summary;
  t.reduce = reduce;
  t.ops = ops;
  t.dtypes = NF_DTYPE_F32;
  t.flags = NF_USES_CUDA;
  t.contract = contract;
  t.min_length = t.max_length = length;
  t.repro_head = head + (FIXED ? 0 : sizeof "#define FIXED 1");
  t.repro_call = call;
  return t;
}

// The kernel in `space`.cuh.
#define KERNEL(space)                                                                              \
  call_rows<space::reduce>, "#define FIXED 1\n#include \"" #space ".cuh\"",                        \
      #space "::reduce(x, rows, n, is_max, value, index);"

const nf_target targets[] = {
    fault(KERNEL(torch_nan), "torch-nan", "PyTorch 0.4: the next comparison overwrites a NaN",
          NF_OP_MAX | NF_OP_MIN, "numpy"),
    fault(KERNEL(clang_min), "clang-min", "clang's CUDA std::min: the second operand wins",
          NF_OP_MIN, "cxx", 2),
    fault(KERNEL(arrayfire_index), "arrayfire-index", "ArrayFire: idle lanes win ties with +inf",
          NF_OP_MINLOC,
          R"({"format": 1, "name": "arrayfire", "nan": "skip",
              "sources": {"nan": "af/algorithm.h, min with location: NaN values are ignored"}})"),
};

} // namespace

NF_PLUGIN(targets)
