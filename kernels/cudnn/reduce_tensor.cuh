// cudnnReduceTensor on a packed tensor.
#pragma once

#include "descriptors.cuh"

#include <cstring>

static __global__ void widen(const unsigned *narrow, int64_t count, int64_t *index) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count)
    index[i] = narrow[i];
}

inline cudnnReduceTensorOp_t op_named(const char *name) {
  const auto is = [&](const char *op) { return strcmp(name, op) == 0; };
  return is("absmax")          ? CUDNN_REDUCE_TENSOR_AMAX
         : is("sum")           ? CUDNN_REDUCE_TENSOR_ADD
         : is("mean")          ? CUDNN_REDUCE_TENSOR_AVG
         : is("prod")          ? CUDNN_REDUCE_TENSOR_MUL
         : is("norm")          ? CUDNN_REDUCE_TENSOR_NORM2
         : strstr(name, "max") ? CUDNN_REDUCE_TENSOR_MAX
                               : CUDNN_REDUCE_TENSOR_MIN;
}

// `index` may be null.
template <typename T>
cudnnStatus_t reduce_tensor(const T *x, int rank, const int64_t *shape, unsigned axes, int64_t rows,
                            cudnnReduceTensorOp_t op, bool propagates, T *value, int64_t *index) {
  static Cudnn c;
  constexpr cudnnDataType_t type = data_type<T>;
  const Scale<T> alpha = 1, beta = 0;
  size_t index_bytes = 0, work_bytes = 0;
  cudnnStatus_t status;
  if ((status = c.open()) || (status = describe(c.input, type, rank, shape, 0)) ||
      (status = describe(c.output, type, rank, shape, axes)) ||
      (status = cudnnSetReduceTensorDescriptor(
           c.reduction, op, data_type<Scale<T>>, nan_mode(propagates),
           index ? CUDNN_REDUCE_TENSOR_FLATTENED_INDICES : CUDNN_REDUCE_TENSOR_NO_INDICES,
           CUDNN_32BIT_INDICES)) ||
      (status =
           cudnnGetReductionIndicesSize(c.handle, c.reduction, c.input, c.output, &index_bytes)) ||
      (status =
           cudnnGetReductionWorkspaceSize(c.handle, c.reduction, c.input, c.output, &work_bytes)))
    return status;
  // Indices that cuDNN does not write must not look like any that it does.
  const size_t room = (std::max<size_t>(index_bytes, 4 * rows) + 255) / 256 * 256;
  char *scratch;
  if (cudaMalloc(&scratch, room + work_bytes))
    return CUDNN_STATUS_ALLOC_FAILED;
  cudaMemset(scratch, 0xa5, room);
  status =
      cudnnReduceTensor(c.handle, c.reduction, index ? scratch : nullptr, index_bytes,
                        scratch + room, work_bytes, &alpha, c.input, x, &beta, c.output, value);
  if (index && !status)
    widen<<<unsigned(rows / 256 + 1), 256>>>(reinterpret_cast<unsigned *>(scratch), rows, index);
  cudaFree(scratch);
  return status;
}
