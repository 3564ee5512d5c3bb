// All eight reductions for one element type.
#pragma once

#include "device_reduce.cuh"
#include "segmented_reduce.cuh"

#include <nanfuzz/target.h>

template <Which which, typename T>
cudaError_t run_one(const nf_call *call, bool segmented) {
  auto *function = segmented ? segmented_reduce<which, T> : device_reduce<which, T>;
  return function(static_cast<const T *>(call->input->data), call->rows, call->length,
                  static_cast<T *>(call->value->data), static_cast<int64_t *>(call->index->data),
                  static_cast<cudaStream_t>(call->stream));
}

template <typename T>
cudaError_t run(const nf_call *call, bool segmented) {
  switch (call->op) {
  case NF_OP_MIN:
    return run_one<Which::Min, T>(call, segmented);
  case NF_OP_MAX:
    return run_one<Which::Max, T>(call, segmented);
  case NF_OP_MINLOC:
    return run_one<Which::ArgMin, T>(call, segmented);
  default:
    return run_one<Which::ArgMax, T>(call, segmented);
  }
}
