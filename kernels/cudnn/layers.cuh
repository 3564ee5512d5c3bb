// cuDNN's pooling, activation, tensor operation and softmax, on packed tensors.
#pragma once

#include "descriptors.cuh"

struct Side {
  int64_t in, out, window, stride, pad;
};

// The planes are those of one image.
template <typename T>
cudnnStatus_t max_pool(const T *x, int64_t planes, Side h, Side w, bool propagates, T *value) {
  static Cudnn c;
  const Scale<T> alpha = 1, beta = 0;
  const int64_t in[] = {planes, h.in, w.in}, out[] = {planes, h.out, w.out};
  cudnnStatus_t status;
  if ((status = c.open()) || (status = describe(c.input, data_type<T>, 3, in, 0)) ||
      (status = describe(c.output, data_type<T>, 3, out, 0)) ||
      (status = cudnnSetPooling2dDescriptor(c.pooling, CUDNN_POOLING_MAX, nan_mode(propagates),
                                            int(h.window), int(w.window), int(h.pad), int(w.pad),
                                            int(h.stride), int(w.stride))))
    return status;
  return cudnnPoolingForward(c.handle, c.pooling, &alpha, c.input, x, &beta, c.output, value);
}

// With no y, it is a ReLU.
template <typename T>
cudnnStatus_t elementwise(const T *x, const T *y, int64_t n, bool is_max, bool propagates,
                          T *value) {
  static Cudnn c;
  const Scale<T> alpha = 1, beta = 0;
  cudnnStatus_t status;
  if ((status = c.open()) || (status = describe(c.input, data_type<T>, 1, &n, 0)) ||
      (status = cudnnSetActivationDescriptor(c.activation, CUDNN_ACTIVATION_RELU,
                                             nan_mode(propagates), 0)) ||
      (status = cudnnSetOpTensorDescriptor(c.operation,
                                           is_max ? CUDNN_OP_TENSOR_MAX : CUDNN_OP_TENSOR_MIN,
                                           data_type<Scale<T>>, nan_mode(propagates))))
    return status;
  return y ? cudnnOpTensor(c.handle, c.operation, &alpha, c.input, x, &alpha, c.input, y, &beta,
                           c.input, value)
           : cudnnActivationForward(c.handle, c.activation, &alpha, c.input, x, &beta, c.input,
                                    value);
}

// The axis is that of the channels.
template <typename T>
cudnnStatus_t softmax(const T *x, int rank, const int64_t *shape, unsigned axes, bool is_log,
                      T *value) {
  static Cudnn c;
  const Scale<T> alpha = 1, beta = 0;
  const int axis = __builtin_ctz(axes);
  int64_t image[] = {1, 1, 1, 1};
  for (int d = 0; d < rank; d++)
    image[(d >= axis) + (d > axis)] *= shape[d];
  cudnnStatus_t status;
  if ((status = c.open()) || (status = describe(c.input, data_type<T>, 4, image, 0)))
    return status;
  return cudnnSoftmaxForward(c.handle, is_log ? CUDNN_SOFTMAX_LOG : CUDNN_SOFTMAX_ACCURATE,
                             CUDNN_SOFTMAX_MODE_CHANNEL, &alpha, c.input, x, &beta, c.input, value);
}
