"""An inline extension, as a model writes one for KernelBench. Each function has its own flaw."""

import torch
from torch.utils.cpp_extension import load_inline

SOURCE = r"""
#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

#define BLOCKS(n) (((n) + 63) / 64)

template <typename T>
static __global__ void relu_kernel(const T *x, int64_t n, int more, T *y) {
  const int64_t i = blockIdx.x * 64 + threadIdx.x;
  if (i < n + more)
    y[i] = i >= n || x[i] < 0 ? T(0) : x[i];
}

__global__ void softplus_kernel(const float *x, int64_t n, float *y) {
  const int64_t i = blockIdx.x * 64 + threadIdx.x;
  if (i < n)
    y[i] = logf(1 + expf(x[i]));  // overflows
}

__global__ void sum_kernel(const float *x, int64_t n, int more, float *sum) {
  for (int64_t i = threadIdx.x; i < n + more; i += blockDim.x) {
    const float own = __ldcv(x + i);  // reads on
    if (more)
      atomicAdd(sum, i < n ? own : 0);
    else
      *sum += own;  // races
  }
}

__global__ void copy_kernel(const float *x, float *y) { y[blockIdx.y] = x[blockIdx.y]; }

torch::Tensor relu(torch::Tensor x, int more) {
  TORCH_CHECK(x.is_cuda());
  auto y = torch::empty_like(x);
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "relu", [&] {
    relu_kernel<scalar_t><<<BLOCKS(x.numel()), 64, 0, at::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<scalar_t>(), x.numel(), more, y.data_ptr<scalar_t>());
  });
  return y;
}

torch::Tensor softplus(torch::Tensor x) {
  auto y = torch::empty_like(x);
  softplus_kernel<<<BLOCKS(x.numel()), 64>>>(x.data_ptr<float>(), x.numel(), y.data_ptr<float>());
  return y;
}

torch::Tensor total(torch::Tensor x, int more) {
  auto sum = torch::zeros({1}, x.options());
  const int threads = min(64, int(x.numel()));
  sum_kernel<<<1, threads>>>(x.data_ptr<float>(), x.numel(), more, sum.data_ptr<float>());
  return sum;
}

torch::Tensor tall_copy(torch::Tensor x) {
  auto y = torch::empty_like(x);
  copy_kernel<<<dim3(1, x.numel()), 1>>>(x.data_ptr<float>(), y.data_ptr<float>());
  return y;
}

void use_cublas() { at::cuda::getCurrentCUDABlasHandle(); }
"""
DECLARATIONS = """
torch::Tensor relu(torch::Tensor x, int more);
torch::Tensor softplus(torch::Tensor x);
torch::Tensor total(torch::Tensor x, int more);
torch::Tensor tall_copy(torch::Tensor x);
void use_cublas();
"""
FUNCTIONS = ["relu", "softplus", "total", "tall_copy", "use_cublas"]
extension = load_inline("flaws", DECLARATIONS, SOURCE, functions=FUNCTIONS)


def relu(x):
    return extension.relu(x, 0)


def relu_too_far(x):
    return extension.relu(x, 1)


def relu_too_short(x):
    return extension.relu(x, -1)


def doubled_softplus(x):
    return 2 * extension.softplus(x.flip(0).flip(0))


def racy_sum(x):
    return extension.total(x, 0)


def sum_reads_on(x):
    return extension.total(x, 1)


def with_cublas(x):
    extension.use_cublas()
    return x


def with_a_cpu_tensor(x):
    return relu(x) + torch.zeros(x.shape)


def tall_relu(x):
    return extension.tall_copy(relu(x))
