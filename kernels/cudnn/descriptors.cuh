// cuDNN's handle, descriptors and types.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cuda_fp16.h>
#include <cudnn.h>
#include <type_traits>

template <typename T>
constexpr cudnnDataType_t data_type = sizeof(T) == 8   ? CUDNN_DATA_DOUBLE
                                      : sizeof(T) == 4 ? CUDNN_DATA_FLOAT
                                                       : CUDNN_DATA_HALF;
template <typename T>
using Scale = std::conditional_t<sizeof(T) == 8, double, float>;

inline cudnnNanPropagation_t nan_mode(bool propagates) {
  return propagates ? CUDNN_PROPAGATE_NAN : CUDNN_NOT_PROPAGATE_NAN;
}

struct Cudnn {
  cudnnHandle_t handle;
  cudnnTensorDescriptor_t input, output;
  cudnnReduceTensorDescriptor_t reduction;
  cudnnPoolingDescriptor_t pooling;
  cudnnActivationDescriptor_t activation;
  cudnnOpTensorDescriptor_t operation;
  cudnnStatus_t status = CUDNN_STATUS_NOT_INITIALIZED;

  // Whatever keeps it from starting is no fault of a call.
  cudnnStatus_t open() {
    if (status && !cudnnCreate(&handle) && !cudnnCreateTensorDescriptor(&input) &&
        !cudnnCreateTensorDescriptor(&output) && !cudnnCreateReduceTensorDescriptor(&reduction) &&
        !cudnnCreatePoolingDescriptor(&pooling) && !cudnnCreateActivationDescriptor(&activation) &&
        !cudnnCreateOpTensorDescriptor(&operation))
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
