// RMSNorm as a PyTorch extension: one block for each row, with a launcher that picks its size.
#include <torch/extension.h>

#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

namespace {

__device__ float block_sum(float own) {
  __shared__ float of_warps[32];
  for (int step = 16; step > 0; step /= 2)
    own += __shfl_xor_sync(~0U, own, step);
  if (threadIdx.x % 32 == 0)
    of_warps[threadIdx.x / 32] = own;
  __syncthreads();
  float sum = 0;
  for (unsigned warp = 0; warp < blockDim.x / 32; warp++)
    sum += of_warps[warp];
  return sum;
}

template <typename T>
__global__ void rms_norm_rows(const T *x, const T *weight, float eps, int64_t n, T *y) {
  x += blockIdx.x * n;
  y += blockIdx.x * n;
  float squares = 0;
  for (int64_t i = threadIdx.x; i < n; i += blockDim.x)
    squares += float(x[i]) * float(x[i]);
  const float scale = rsqrtf(block_sum(squares) / float(n) + eps);
  for (int64_t i = threadIdx.x; i < n; i += blockDim.x)
    y[i] = T(float(x[i]) * scale * float(weight[i]));
}

} // namespace

torch::Tensor rms_norm(torch::Tensor x, torch::Tensor weight, double eps) {
  TORCH_CHECK(x.is_cuda() && weight.is_cuda(), "the tensors must be on a GPU");
  x = x.contiguous();
  torch::Tensor y = torch::empty_like(x);
  const int64_t n = x.size(-1), threads = std::min<int64_t>((n + 31) / 32 * 32, 256);
  AT_DISPATCH_REDUCED_FLOATING_TYPES(x.scalar_type(), "rms_norm", [&] {
    rms_norm_rows<<<x.numel() / n, threads, 0, c10::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<scalar_t>(), weight.data_ptr<scalar_t>(), eps, n, y.data_ptr<scalar_t>());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return y;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("rms_norm", &rms_norm); }
