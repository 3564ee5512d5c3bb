// An op that is registered through the stable ABI, with a header of its own.
#include "stable.cuh"

#include <torch/csrc/stable/accelerator.h>
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>

using torch::stable::Tensor;

Tensor relu(Tensor x) {
  const torch::stable::accelerator::DeviceGuard guard(x.get_device_index());
  void *stream = nullptr;
  aoti_torch_get_current_cuda_stream(x.get_device_index(), &stream);
  Tensor y = torch::stable::empty_like(x);
  relu_kernel<<<1, 32, 0, static_cast<cudaStream_t>(stream)>>>(
      static_cast<const float *>(x.data_ptr()), x.numel(), static_cast<float *>(y.data_ptr()));
  return y;
}

STABLE_TORCH_LIBRARY(own, m) { m.def("relu(Tensor x) -> Tensor"); }
STABLE_TORCH_LIBRARY_IMPL(own, CUDA, m) { m.impl("relu", TORCH_BOX(&relu)); }
