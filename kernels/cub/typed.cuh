// All the reductions for one element type.
#pragma once

#include "device_reduce.cuh"
#include "segmented_reduce.cuh"

#include <nanfuzz/target.h>

template <Which which, typename T>
cudaError_t run_one(const nf_call *call, bool segmented) {
  if (const DLTensor *offsets = nf_call_tensor(call, "offsets"))
    return ragged_reduce<which>(
        static_cast<const T *>(call->input->data), static_cast<const int64_t *>(offsets->data),
        nf_call_size(call, "segments"), static_cast<T *>(call->value->data),
        static_cast<int64_t *>(call->index->data), static_cast<cudaStream_t>(call->stream));
  auto *function = segmented ? segmented_reduce<which, T> : device_reduce<which, T>;
  return function(static_cast<const T *>(call->input->data), call->rows, call->length,
                  static_cast<T *>(call->value->data), static_cast<int64_t *>(call->index->data),
                  static_cast<cudaStream_t>(call->stream));
}

template <typename T>
cudaError_t run(const nf_call *call, bool segmented) {
  if (call->target->outputs == NF_OUTPUT_VALUE || call->op & (NF_OP_MIN | NF_OP_MAX))
    return (call->is_max ? run_one<Which::Max, T> : run_one<Which::Min, T>)(call, segmented);
  return (call->is_max ? run_one<Which::ArgMax, T> : run_one<Which::ArgMin, T>)(call, segmented);
}
