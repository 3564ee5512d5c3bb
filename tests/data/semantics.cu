// What CUDA does, as checks. The same program runs on the CPU runner and on a GPU.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

__device__ unsigned checks, failures, first_failed_line;

#define CHECK(condition) check(condition, __LINE__)
__device__ void check(bool holds, unsigned line) {
  atomicAdd(&checks, 1);
  if (!holds && atomicAdd(&failures, 1) == 0)
    first_failed_line = line;
}

__global__ void shuffles() {
  const int lane = threadIdx.x % 32;
  CHECK(__shfl_sync(~0U, lane, 37) == 5);
  CHECK(__shfl_sync(~0U, lane, 1, 8) == lane / 8 * 8 + 1);
  CHECK(__shfl_down_sync(~0U, lane, 3) == (lane < 29 ? lane + 3 : lane));
  CHECK(__shfl_down_sync(~0U, lane, 2, 4) == (lane % 4 < 2 ? lane + 2 : lane));
  CHECK(__shfl_up_sync(~0U, lane * 1.5, 2, 16) == (lane % 16 >= 2 ? lane - 2 : lane) * 1.5);
  CHECK(__shfl_xor_sync(~0U, int64_t(lane) << 40, 5) == int64_t(lane ^ 5) << 40);
  CHECK(__shfl_xor_sync(~0U, lane, 8, 8) == (lane & 8 ? lane ^ 8 : lane));
  CHECK(__half2float(__shfl_xor_sync(~0U, __float2half(float(lane)), 1)) == float(lane ^ 1));
  const unsigned mine = lane % 2 ? 0xaaaaaaaa : 0x55555555; // two groups at once
  CHECK(__shfl_xor_sync(mine, lane, 2) == (lane ^ 2));
  CHECK(__ballot_sync(mine, lane < 8) == (mine & 0xff));
  CHECK(__any_sync(mine, lane == 3) == lane % 2);
  CHECK(__all_sync(mine, lane != 3) == 1 - lane % 2);
  CHECK(__match_any_sync(~0U, lane / 4) == 0xfU << (lane / 4 * 4));
#if __CUDA_ARCH__ >= 800
  CHECK(__reduce_max_sync(~0U, lane - 40) == -9 && __reduce_min_sync(~0U, lane + 3U) == 3);
#endif
  if (lane >= 20)
    return;
  CHECK(__ballot_sync(~0U, 1) == 0xfffff); // lanes that have exited are not waited for
}

template <typename T, int Count>
__global__ void barriers(T *sums) {
  __shared__ T fixed[Count], total;
  extern __shared__ __align__(16) unsigned char bytes[];
  T *dynamic = reinterpret_cast<T *>(bytes);
  const unsigned id = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  fixed[id] = id;
  dynamic[id] = block;
  if (id == 0)
    total = 0;
  CHECK(__syncthreads_count(id % 3 == 0) == Count / 3);
  atomicAdd(&total, fixed[Count - 1 - id] + dynamic[(id + 1) % Count]);
  CHECK(__syncthreads_or(id == 7) && !__syncthreads_and(id != 7));
  if (id == 0)
    sums[block] = total;
}

__global__ void compare_sums(const int *sums, const int *unused, int count) {
  CHECK(!unused && sums[threadIdx.x] == count * (count - 1) / 2 + count * int(threadIdx.x));
}

__device__ int highest = -5;
__device__ unsigned ticket, lock, guarded;
__global__ void atomics() {
  atomicMax(&highest, int(blockIdx.x * blockDim.x + threadIdx.x));
  atomicInc(&ticket, 9);
  if (threadIdx.x % 32 == 0) {
    while (atomicCAS(&lock, 0, 1) != 0)
      continue;
    __threadfence();
    atomicExch(&guarded, atomicAdd(&guarded, 0) + 1);
    __threadfence();
    atomicExch(&lock, 0);
  }
}

namespace math {
__global__ void numbers(unsigned signalling, float zero) {
  const float nan = __uint_as_float(signalling);
  CHECK(highest == 191 && ticket == 192 % 10 && guarded == 6);
  CHECK(fmaxf(nan, 1) == 1 && max(1.0F, nan) == 1 && fmin(double(nan), 2.0) == 2);
  CHECK(__float_as_uint(fmaxf(nan, -nan)) == 0x7fffffff);
  CHECK(!signbit(fmaxf(-zero, zero)) && signbit(fminf(zero, -zero)) && min(-1, 2) == -1);
  CHECK(__half_as_ushort(__float2half(65520 + zero)) == 0x7c00);
  CHECK(__half_as_ushort(__float2half(6e-8F + zero)) == 1);
  CHECK(__half_as_ushort(__float2half(nan)) == 0x7fff);
  CHECK(__bfloat16_as_ushort(__float2bfloat16(1.01171875F + zero)) == 0x3f82);
  CHECK(float(__nv_fp8_e4m3(1000 + zero)) == 448 && float(__nv_fp8_e5m2(-2.5F + zero)) == -2.5F);
#if __CUDA_ARCH__ >= 800
  CHECK(__half2float(__hmax(__float2half(nan), __float2half(-3))) == -3);
  CHECK(__hisnan(__hmax_nan(__float2half(nan), __float2half(-3))));
#endif
}
} // namespace math

#define LAUNCH_IN_MACRO(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

#ifdef __NANFUZZ_RUNNER__
extern "C" void nf_runner_seed(uint32_t);
#endif

int main(int argc, char **) {
#ifdef __NANFUZZ_RUNNER__
  nf_runner_seed(argc - 1);
#endif
  int *sums, evaluations = 0;
  cudaMalloc(&sums, 12 * sizeof(int));
  const char *text = "a<<<b>>>(c) __shared__"; // not code
  void (*table[])() = {shuffles};
  table[0]<<<2, 64>>>();
  dim3 blockDim(5, 4, 3);
  barriers<int, (1 << 6) - 4><<<dim3(2, 3, 2), blockDim, 60 * sizeof(int)>>>(sums + evaluations++);
  if (argc > 0)
    compare_sums<<<1, (24 >> 1)>>>(sums, NULL, 60);
  atomics<<<3, 64, 0, 0>>>();
  LAUNCH_IN_MACRO(::math::numbers, 0x7f800001U, 0.0F);
  bool ok = cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess;
  atomics<<<dim3(1, 65536), 1>>>();
  ok &= cudaGetLastError() != cudaSuccess;
  atomics<<<1, 1025>>>();
  ok &= cudaGetLastError() != cudaSuccess && evaluations == 1 && strlen(text) == 22;

  unsigned counts[3];
  cudaMemcpyFromSymbol(&counts[0], checks, 4);
  cudaMemcpyFromSymbol(&counts[1], failures, 4);
  cudaMemcpyFromSymbol(&counts[2], first_failed_line, 4);
  cudaFree(sums);
  printf("%u checks, %u failed, first at line %u; host %s\n", counts[0], counts[1], counts[2],
         ok ? "ok" : "wrong");
  return !ok || counts[1];
}
