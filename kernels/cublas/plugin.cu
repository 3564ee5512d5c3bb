// cuBLAS's searches by magnitude, as targets.
#include "iamax.cuh"

#include <climits>
#include <cstdio>
#include <nanfuzz/target.h>

namespace {

template <typename T>
cublasStatus_t run(const nf_call *call) {
  return find_by_magnitude(static_cast<const T *>(call->input->data), call->rows, call->length,
                           call->input->strides, call->op == NF_OP_ARGMAX,
                           static_cast<int64_t *>(call->index->data));
}

nf_status reduce(const nf_call *call) {
  if (call->length * call->input->strides[1] > INT_MAX)
    return NF_UNSUPPORTED;
  const cublasStatus_t status = call->dtype == NF_DTYPE_F32 ? run<float>(call) : run<double>(call);
  if (!status)
    return NF_OK;
  snprintf(call->message, call->message_size, "%s", cublasGetStatusString(status));
  return status == CUBLAS_STATUS_ALLOC_FAILED ? NF_OUT_OF_MEMORY : NF_ERROR;
}

const char contract[] = R"({"format": 1, "name": "cublas", "by_magnitude": true, "index_base": 1,
  "ties": "first", "empty": {"index": 0}, "sources": {
  "by_magnitude": "the cuBLAS manual, cublasI<t>amax and amin: the element of the extreme magnitude",
  "ties": "the same: the smallest index", "index_base": "the same: 1-based, as in Fortran",
  "empty": "the same: 0, if n <= 0"}})";

nf_target target(const char *name, uint32_t op, const char *summary) {
  static char version[32];
  int parts[3] = {};
  for (int i = 0; i < 3; i++)
    cublasGetProperty(libraryPropertyType(i), &parts[i]);
  snprintf(version, sizeof version, "cuBLAS %d.%d.%d", parts[0], parts[1], parts[2]);
  nf_target t = {};
  t.name = name;
  t.summary = summary;
  t.reduce = reduce;
  t.ops = op;
  t.dtypes = NF_DTYPE_F32 | NF_DTYPE_F64;
  t.takes = NF_TAKES_STRIDES | NF_TAKES_UNALIGNED | NF_TAKES_EMPTY;
  t.flags = NF_USES_CUDA;
  t.contract = contract;
  t.version = version;
  t.max_rows = 16; // a call each
  t.repro_head = "#include \"iamax.cuh\"";
  t.repro_call = "if (find_by_magnitude(x, rows, n, strides, is_max, index))\n  exit(2);";
  return t;
}

const nf_target targets[] = {target("iamax", NF_OP_ARGMAX, "cublasIsamax and cublasIdamax"),
                             target("iamin", NF_OP_ARGMIN, "cublasIsamin and cublasIdamin")};

} // namespace

NF_PLUGIN(targets)
