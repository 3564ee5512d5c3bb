// How real kernels are written, as checks.
#include "check.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <numeric>

namespace cg = cooperative_groups;

__global__ void groups(const int *iota) {
  __shared__ alignas(16) int copy[128];
  const cg::thread_block block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<8>(block);
  const int id = block.thread_rank();
  CHECK(cg::reduce(tile, float(id), cg::greater<float>()) == (id | 7));
  CHECK(cg::reduce(cg::tiled_partition<32>(block), id, cg::less<int>()) == (id & ~31));
  CHECK(cg::reduce(cg::tiled_partition<64>(block), 1, cg::plus<int>()) == 64);
  CHECK(cg::inclusive_scan(tile, 1) == id % 8 + 1);
  CHECK(cg::labeled_partition(cg::tiled_partition<32>(block), id % 4).size() == 8);
  if (id % 4 == 1) {
    const cg::coalesced_group active = cg::coalesced_threads();
    CHECK(active.size() == 8 && active.thread_rank() == id % 32 / 4);
  }
  cg::memcpy_async(block, copy, iota, sizeof copy);
  cg::wait(block);
  CHECK(copy[127 - id] == 127 - id);
}

__global__ void whole_grid(int *cells) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 1; round < 4; round++) {
    cells[grid.thread_rank()] = round;
    grid.sync();
    CHECK(cells[grid.size() - 1 - grid.thread_rank()] == round);
    grid.sync();
  }
}

__global__ void pipelines(const int *iota) {
  __shared__ alignas(16) int stages[2][256], bulk[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const int id = threadIdx.x;
  for (int stage = 0; stage < 2; stage++) {
    __pipeline_memcpy_async(&stages[stage][4 * id], iota + 256 * stage + 4 * id, 16, 4 * stage);
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  CHECK(stages[0][4 * id + 3] == 4 * id + 3);
  __pipeline_wait_prior(0);
  CHECK(stages[1][4 * id + 2] == 258 + 4 * id && stages[1][4 * id + 3] == 0);
  if (id == 0)
    init(&barrier, blockDim.x);
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), bulk, iota, cuda::aligned_size_t<16>(sizeof bulk),
                     barrier);
  barrier.arrive_and_wait();
  CHECK(bulk[63 - id] == 63 - id);
}

// Each block waits for the one before it.
__global__ void look_back(int *totals) {
  __shared__ int before;
  if (threadIdx.x == 0) {
    before = 0;
    while (blockIdx.x && !(before = cuda::atomic_ref<int>(totals[blockIdx.x - 1]).load()))
      continue;
    *static_cast<volatile int *>(totals + blockIdx.x) = before + 2;
  }
  __syncthreads();
  CHECK(before == 2 * blockIdx.x);
}

__device__ unsigned arrived;
__global__ void last_block(int *parts) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = blockIdx.x;
    __threadfence();
    is_last = atomicInc(&arrived, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x)
    CHECK(__ldcg(parts + threadIdx.x) == threadIdx.x);
}

// All blocks wait for the last one, and all lanes for a lock.
__device__ int gate, lock, guarded;
__global__ void waits() {
  if (blockIdx.x + 1 == gridDim.x)
    atomicExch(&gate, 1);
  while (!atomicAdd(&gate, 0))
    __nanosleep(20);
  while (atomicCAS(&lock, 0, 1))
    continue;
  *static_cast<volatile int *>(&guarded) = *static_cast<volatile int *>(&guarded) + 1;
  __threadfence();
  atomicExch(&lock, 0);
}

__global__ void lockstep() {
  __shared__ volatile int cells[64], flag;
  const int id = threadIdx.x;
  cells[id] = id * 7 % 64;
  flag = 0;
  __syncthreads();
  if (id >= 32)
    return;
  for (int distance = 32; distance > 0; distance /= 2)
    if (id < distance)
      cells[id] = max(cells[id], cells[id + distance]);
  CHECK(cells[0] == 63);
  __syncwarp();
  if (id == 0)
    while (!flag)
      continue;
  else if (id == 1)
    flag = 1;
}

__global__ void named_barriers() {
  __shared__ int given[32];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (warp == 0) {
    given[lane] = lane + 5;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (warp == 2) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    CHECK(given[31 - lane] == 36 - lane);
  }
  __syncthreads();
  CHECK(__reduce_add_sync(~0U, lane) == 496 && __activemask() == ~0U);
}

struct Shape {
  __device__ virtual int sides() const { return 3; }
};
struct Square : Shape {
  __device__ int sides() const override { return 4; }
};
struct Large {
  double numbers[40];
};
__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ __noinline__ int sides_of(const Shape &shape) { return shape.sides(); }
__device__ __noinline__ double pick(Large large, int i) { return large.numbers[i]; }
__device__ __noinline__ void put(int *anywhere, int value) { *anywhere = value; }
__device__ int (*function)(int) = fibonacci;
__constant__ float table[4] = {1.5F, 2.5F};
__device__ const char *words[] = {"min", "max"};
__device__ int cell;

__global__ void language(const __grid_constant__ Large large, int one) {
  __shared__ int shared;
  int local[8] = {};
  int *places[] = {&shared, &cell, local + one};
  for (int i = 0; i < 3 * one; i++)
    put(places[i], i + 1);
  CHECK(shared == 1 && cell == 2 && local[1] == 3 && __isShared(places[one - 1]));
  CHECK(function(10 * one) == 55 && sides_of(Square()) == 4 && sides_of(Shape()) == 3);
  CHECK(pick(large, 38 + one) == 39 && large.numbers[7 * one] == 7);
  CHECK(table[one] == 2.5F && table[2 + one] == 9 && words[one][1] == 'a');
  int *heap = static_cast<int *>(malloc(8));
  put(heap + one, 6);
  CHECK(heap[1] == 6 && (__int128(one) << 100) / (__int128(4 * one) << 90) == 256);
  free(heap);
  printf("%s|%5.2f|%*d|%llx|%%\n", words[one], table[0], 4, -one, 1ULL << 40);
}

__global__ void numbers(float one) {
  const __half2 pair = __floats2half2_rn(one, -2 * one);
  CHECK(__high2float(__hfma2(pair, pair, pair)) == 2 && __hlt2_mask(pair, __half2{}) == 0xffff0000);
  CHECK(float(__hmax(__nv_bfloat16(one), __nv_bfloat16(NAN))) == 1 &&
        float(__hdiv(pair.x, pair.y)) == -0.5F);
  CHECK(float(__nv_fp8_e4m3(500 * one)) == 448 &&
        float(__nv_fp8_e5m2(__half(0.3F * one))) == 0.3125F);
  CHECK(fabsf(expf(one) - 2.7182818F) < 1e-6F && fabsf(__logf(8 * one) - 2.0794415F) < 1e-5F);
  CHECK(fabs(exp(double(one)) * log(2.0 * one) - 1.8841693853637201) < 1e-14);
  CHECK(fabsf(tanhf(one) * erff(one) * sinf(1e6F * one) + 0.2246242F) < 1e-5F);
  CHECK(fabsf(float(hexp(pair.x)) - 2.71875F) < 0.01F &&
        __vmaxs4(0x7f8001ff * unsigned(one), 0) == 0x7f000100);
}

__global__ void __launch_bounds__(128) bounded() {}
__global__ void roomy(int last) {
  __shared__ int fixed[1024];
  extern __shared__ int dynamic[];
  put(fixed + last % 2, 1);
  put(dynamic + last, 2);
  CHECK(fixed[last % 2] + dynamic[last] == 3);
}

void limits() {
  bounded<<<1, 129>>>();
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  bounded<<<0, 1>>>();
  CHECK(cudaGetLastError() ==
        (CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue));
  roomy<<<1, 1, 44 * 1024>>>(0);
  CHECK(cudaGetLastError() == cudaSuccess);
  roomy<<<1, 1, 44 * 1024 + 4>>>(0);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  CHECK(cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 224 * 1024) ==
        cudaErrorInvalidValue);
  cudaGetLastError();
  cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 80 * 1024);
  roomy<<<1, 1, 80 * 1024>>>(20 * 1024 - 1);
  CHECK(cudaGetLastError() == cudaSuccess);
}

int main(int argc, char **) {
  nf_runner_seed(argc - 1);
  std::vector<int> host(1024);
  std::iota(host.begin(), host.end(), 0);
  int *iota = to_device(host), *cells, *pinned;
  cudaStream_t stream;
  cudaMemPool_t pool;
  cudaStreamCreate(&stream);
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMallocFromPoolAsync(&cells, 4096, pool, stream);
  cudaMemsetAsync(cells, 0, 4096, stream);
  look_back<<<300, 32, 0, stream>>>(cells);
  cudaMallocHost(&pinned, 256);
  last_block<<<40, 64>>>(pinned);
  groups<<<2, 128>>>(iota);
  void *arguments[] = {&cells};
  cudaLaunchCooperativeKernel(whole_grid, 12, 64, arguments);
  cudaFreeAsync(cells, nullptr);
  pipelines<<<2, 64>>>(iota);
  waits<<<6, 8>>>();
  lockstep<<<3, 64>>>();
  named_barriers<<<2, 96>>>();
  Large large;
  std::iota(large.numbers, large.numbers + 40, 0);
  const float nine = 9;
  cudaMemcpyToSymbol(table, &nine, sizeof nine, 3 * sizeof nine);
  language<<<1, 1>>>(large, 1);
  numbers<<<1, 1>>>(1);
  int total = 0;
  cudaMemcpyFromSymbol(&total, guarded, sizeof total);
  CHECK(total == 48 && pinned[39] == 39 && cudaGetLastError() == cudaSuccess);
  limits();
  return finish();
}
