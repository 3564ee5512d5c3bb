// The scan, the sorts and the sums, in f32.
#include "device_scan.cuh"
#include "device_sort.cuh"
#include "device_sums.cuh"

#include <nanfuzz/target.h>

cudaError_t run_scan(const nf_call *call) {
  return device_scan(static_cast<const float *>(call->input->data), call->rows, call->length,
                     call->is_max, static_cast<float *>(call->value->data),
                     static_cast<cudaStream_t>(call->stream));
}

cudaError_t run_sort(const nf_call *call, int which) {
  constexpr decltype(&device_sort<Sort::Radix, float>) sorts[] = {
      device_sort<Sort::Radix>, device_sort<Sort::SegmentedRadix>, device_sort<Sort::Segmented>,
      device_sort<Sort::Merge>};
  return sorts[which](static_cast<const float *>(call->input->data), call->rows, call->length,
                      static_cast<float *>(call->value->data),
                      static_cast<int64_t *>(call->index->data),
                      static_cast<cudaStream_t>(call->stream));
}

cudaError_t run_sums(const nf_call *call) {
  const auto *x = static_cast<const float *>(call->input->data);
  auto *value = static_cast<float *>(call->value->data);
  const auto stream = static_cast<cudaStream_t>(call->stream);
  if (const DLTensor *offsets = nf_call_tensor(call, "offsets"))
    return ragged_sums(x, static_cast<const int64_t *>(offsets->data),
                       nf_call_size(call, "segments"), value, stream);
  return device_sums(x, call->rows, call->length, strcmp(call->op_name, "cumsum") == 0, value,
                     stream);
}
