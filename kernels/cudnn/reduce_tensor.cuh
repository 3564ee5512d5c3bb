// cudnnReduceTensor on a packed tensor.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cuda_fp16.h>
#include <cudnn.h>
#include <type_traits>

static __global__ void widen(const unsigned *narrow, int64_t count, int64_t *index) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count)
    index[i] = narrow[i];
}

struct Cudnn {
  cudnnHandle_t handle;
  cudnnTensorDescriptor_t input, output;
  cudnnReduceTensorDescriptor_t reduction;
  cudnnStatus_t status = CUDNN_STATUS_NOT_INITIALIZED;

  // Whatever keeps it from starting is no fault of a reduction.
  cudnnStatus_t open() {
    if (status && !cudnnCreate(&handle) && !cudnnCreateTensorDescriptor(&input) &&
        !cudnnCreateTensorDescriptor(&output) && !cudnnCreateReduceTensorDescriptor(&reduction))
      status = CUDNN_STATUS_SUCCESS;
    return status;
  }
};

// cuDNN wants at least four dims; a reduced one is 1 in the output.
inline cudnnStatus_t describe(cudnnTensorDescriptor_t tensor, cudnnDataType_t type, int rank,
                              const int64_t *shape, unsigned reduced) {
  const int padded = std::max(rank, 4);
  int dims[8], strides[8];
  for (int d = padded - 1, own = rank - 1, stride = 1; d >= 0; stride *= dims[d--], own--) {
    dims[d] = own < 0 || (reduced >> own) & 1 ? 1 : int(shape[own]);
    strides[d] = stride;
  }
  return cudnnSetTensorNdDescriptor(tensor, type, padded, dims, strides);
}

// `index` may be null.
template <typename T>
cudnnStatus_t reduce_tensor(const T *x, int rank, const int64_t *shape, unsigned axes, int64_t rows,
                            bool is_max, bool propagates, T *value, int64_t *index) {
  static Cudnn c;
  constexpr cudnnDataType_t type = sizeof(T) == 8   ? CUDNN_DATA_DOUBLE
                                   : sizeof(T) == 4 ? CUDNN_DATA_FLOAT
                                                    : CUDNN_DATA_HALF;
  const std::conditional_t<sizeof(T) == 8, double, float> alpha = 1, beta = 0;
  size_t index_bytes = 0, work_bytes = 0;
  cudnnStatus_t status;
  if ((status = c.open()) || (status = describe(c.input, type, rank, shape, 0)) ||
      (status = describe(c.output, type, rank, shape, axes)) ||
      (status = cudnnSetReduceTensorDescriptor(
           c.reduction, is_max ? CUDNN_REDUCE_TENSOR_MAX : CUDNN_REDUCE_TENSOR_MIN,
           sizeof(T) == 8 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT,
           propagates ? CUDNN_PROPAGATE_NAN : CUDNN_NOT_PROPAGATE_NAN,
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
