// Ways to order accesses, within a kernel and between streams and the host. The first argument
// names one. The second is the number of a step to leave out, or 0, and the third is the schedule.
// It prints how many steps there are.
#include "check.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>
#include <cstdlib>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>
#include <map>
#include <string>

namespace cg = cooperative_groups;

__device__ float data[1024], out[1024];
__device__ unsigned count;
__device__ cuda::binary_semaphore<cuda::thread_scope_device> lock(1);

#define STEP(number, statement)                                                                    \
  if (omitted != (number))                                                                         \
  statement

__device__ void add_up(int n) {
  for (int i = 0; i < n; i++)
    out[0] += data[i];
}

__global__ void last_block(int omitted) {
  data[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  STEP(1, __syncthreads());
  if (threadIdx.x)
    return;
  STEP(2, __threadfence());
  const unsigned ticket = omitted == 3 ? atomicAdd_block(&count, 1) : atomicAdd(&count, 1);
  if (ticket == gridDim.x - 1) {
    STEP(4, __threadfence());
    else __threadfence_block();
    add_up(gridDim.x * blockDim.x);
    count = 0;
  }
}

// A barrier of block scope, and then one thread's fence, publish the whole block's writes.
__global__ void across_scopes(int omitted) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (!threadIdx.x)
    init(&barrier, blockDim.x);
  __syncthreads();
  data[blockIdx.x * blockDim.x + threadIdx.x] = 1;
  STEP(1, barrier.arrive_and_wait());
  const auto order = omitted == 2   ? cuda::memory_order_acquire
                     : omitted == 3 ? cuda::memory_order_release
                                    : cuda::memory_order_acq_rel;
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> tickets(count);
  if (!threadIdx.x && tickets.fetch_add(1, order) == gridDim.x - 1)
    add_up(gridDim.x * blockDim.x);
}

__global__ void last_warp(int omitted) {
  __shared__ unsigned warps;
  warps = 0;
  __syncthreads();
  if (threadIdx.x % 32)
    return;
  data[blockIdx.x * 4 + threadIdx.x / 32] = 1;
  STEP(1, __threadfence_block());
  if (atomicAdd(&warps, 1) != 3)
    return;
  STEP(2, __threadfence());
  if (atomicAdd(&count, 1) == gridDim.x - 1) {
    STEP(3, __threadfence());
    add_up(4 * gridDim.x);
  }
}

// Warp 0 hands a value to warp 1, and that to warp 2. Warp 3 has no part in it.
__global__ void named_barriers(int omitted) {
  __shared__ float cell;
  const int warp = threadIdx.x / 32;
  if (threadIdx.x == 0)
    cell = float(blockIdx.x + 1);
  if (warp == 0)
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  if (warp == 1 && omitted == 1)
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  else if (warp == 1)
    asm volatile("bar.sync 1, 64;" ::: "memory");
  if (warp == 1 || warp == (omitted == 2 ? 3 : 2))
    asm volatile("bar.sync 2, 64;" ::: "memory");
  if (threadIdx.x == 64)
    out[blockIdx.x] = cell;
}

__global__ void uneven_loop(int omitted) {
  for (int i = omitted ? threadIdx.x : 0; i < 200; i += 128)
    __syncthreads();
  out[blockIdx.x * 128 + threadIdx.x] = 1;
  __syncthreads();
}

__global__ void early_exit(int) {
  if (threadIdx.x >= 70)
    return;
  data[blockIdx.x * 128 + threadIdx.x] = 1;
  __syncthreads();
  out[blockIdx.x * 128 + threadIdx.x] = data[blockIdx.x * 128 + 69 - threadIdx.x];
}

__global__ void bytes(int omitted) {
  __shared__ char cells[128];
  cells[threadIdx.x] = 1;
  STEP(1, __syncwarp());
  out[blockIdx.x * 128 + threadIdx.x] = cells[threadIdx.x ^ 1];
  __syncwarp();
  cells[threadIdx.x] = 2;
  STEP(2, __syncthreads());
  data[blockIdx.x * 128 + threadIdx.x] = cells[127 - threadIdx.x];
}

__global__ void cache_operators(int omitted) {
  float *own = data + blockIdx.x * 128;
  __stcg(&own[threadIdx.x], 1.0F);
  STEP(1, __syncthreads());
  out[blockIdx.x * 128 + threadIdx.x] = __ldcg(&own[127 - threadIdx.x]);
}

// Every warp reads the cell. Only the write's order after warp 1 is in question.
__global__ void many_readers(int omitted) {
  __shared__ float cell;
  cell = 1;
  __syncthreads();
  out[blockIdx.x * 128 + threadIdx.x] = cell;
  if (!omitted)
    __syncthreads();
  else if (threadIdx.x / 32 != 1)
    asm volatile("bar.sync 1, 96;" ::: "memory");
  if (threadIdx.x == 127)
    cell = 2;
  __syncthreads();
  data[blockIdx.x * 128 + threadIdx.x] = cell;
}

__global__ void semaphore(int omitted) {
  if (threadIdx.x)
    return;
  STEP(1, lock.acquire());
  out[0] += 1;
  STEP(1, lock.release());
}

__global__ void wide_tile(int) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  out[blockIdx.x * 128 + threadIdx.x] = cg::reduce(tile, float(threadIdx.x), cg::greater<float>());
  cuda::atomic_ref<float, cuda::thread_scope_device>(data[0]).fetch_max(threadIdx.x,
                                                                        cuda::memory_order_relaxed);
}

__global__ void bulk_copy(int omitted) {
  __shared__ alignas(16) float cells[128];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (!threadIdx.x)
    init(&barrier, 128);
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), cells, data, cuda::aligned_size_t<16>(512), barrier);
  if (omitted)
    out[blockIdx.x * 128 + threadIdx.x] = cells[0];
  barrier.arrive_and_wait();
  out[blockIdx.x * 128 + threadIdx.x] += cells[127 - threadIdx.x];
}

__global__ void fill(float *to, float value) { to[blockIdx.x * blockDim.x + threadIdx.x] = value; }

__global__ void reduce(const float *from, int n, float *to) {
  float best = -1;
  for (int i = 0; i < n; i++)
    best = fmaxf(best, from[i]);
  *to = best;
}

__global__ void after_fill(const float *from, float *to, int omitted) {
  if (!threadIdx.x)
    STEP(1, cudaGridDependencySynchronize());
  STEP(2, __syncthreads());
  to[threadIdx.x] = from[threadIdx.x];
}

// Its last two blocks meet in one word, far beyond the first megabytes.
__global__ void far_away(float *cells, int omitted) {
  const size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
  cells[omitted && i == gridDim.x * blockDim.x - 1 ? i - 1024 : i] = float(i);
}

static float *allocate(size_t n) {
  float *memory;
  cudaMalloc(&memory, n * sizeof(float));
  return memory;
}

static cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

// Each stream reduces a half, and the first joins them. The host hands the result on.
static int two_streams(int omitted) {
  float *x = allocate(256), *parts = allocate(2), *result = allocate(1), *staged;
  const cudaStream_t a = new_stream(), b = new_stream();
  cudaEvent_t uploaded, reduced, downloaded;
  for (cudaEvent_t *event : {&uploaded, &reduced, &downloaded})
    cudaEventCreate(event);
  cudaMallocHost(&staged, 256 * sizeof(float));
  for (int i = 0; i < 256; i++)
    staged[i] = float(i);
  cudaMemcpyAsync(x, staged, 256 * sizeof(float), cudaMemcpyHostToDevice, a);
  STEP(1, cudaEventRecord(uploaded, a));
  STEP(2, cudaStreamWaitEvent(b, uploaded));
  reduce<<<1, 1, 0, a>>>(x, 128, parts);
  reduce<<<1, 1, 0, b>>>(x + 128, 128, parts + 1);
  STEP(3, cudaEventRecord(reduced, b));
  STEP(4, cudaStreamWaitEvent(a, reduced));
  STEP(5, cudaEventSynchronize(uploaded));
  staged[0] = 0;
  reduce<<<1, 1, 0, a>>>(parts, 2, result);
  cudaMemcpyAsync(staged + 1, result, sizeof(float), cudaMemcpyDeviceToHost, a);
  staged[2] = staged[0] + 1; // on the same page, but no part of the copy
  STEP(6, cudaEventRecord(downloaded, a));
  STEP(7, cudaEventSynchronize(downloaded));
  return staged[1] == 255 ? 7 : -1;
}

static int default_stream(int omitted) {
  float *x = allocate(32), *result = allocate(1), zeros[32] = {}, got = 0;
  const cudaStream_t own = new_stream(omitted == 1 ? cudaStreamNonBlocking : 0);
  cudaMemcpy(x, zeros, sizeof zeros, cudaMemcpyHostToDevice);
  fill<<<1, 32, 0, own>>>(x, 2);
  reduce<<<1, 1, 0, omitted == 2 ? cudaStreamPerThread : nullptr>>>(x, 32, result);
  cudaMemcpy(&got, result, sizeof got, cudaMemcpyDeviceToHost);
  return got == 2 ? 2 : -1;
}

static int managed(int omitted) {
  float *x;
  cudaMallocManaged(&x, 32 * sizeof(float));
  fill<<<1, 32>>>(x, 2);
  STEP(1, cudaDeviceSynchronize());
  return x[31] == 2 ? 1 : -1;
}

static int pool(int omitted) {
  float *x, *result = allocate(1);
  const cudaStream_t a = new_stream(), b = new_stream();
  cudaMallocAsync(&x, 32 * sizeof(float), a);
  STEP(1, cudaStreamSynchronize(a));
  cudaMemsetAsync(x, 0, 32 * sizeof(float), b);
  reduce<<<1, 1, 0, b>>>(x, 32, result);
  STEP(2, cudaStreamSynchronize(b));
  cudaFreeAsync(x, a);
  return 2;
}

static int dependent_launch(int omitted) {
  float *x = allocate(64), *y = allocate(64);
  fill<<<1, 64>>>(x, 2);
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {1, 64, 0, nullptr, &early, 1};
  cudaLaunchKernelEx(&config, after_fill, (const float *)x, y, omitted);
  return 2;
}

static int large(int omitted) {
  far_away<<<1280, 1024>>>(allocate(1280 * 1024), omitted);
  return 1;
}

template <void Kernel(int), int Steps>
static int in_kernel(int omitted) {
  Kernel<<<4, 128>>>(omitted);
  return Steps;
}

int main(int, char **arguments) {
#define KERNEL(name, steps)                                                                        \
  { #name, in_kernel < name, steps> }
#define HOST(name)                                                                                 \
  { #name, name }
  const std::map<std::string, int (*)(int)> all = {
      KERNEL(last_block, 4),   KERNEL(across_scopes, 3),
      KERNEL(last_warp, 3),    KERNEL(named_barriers, 2),
      KERNEL(uneven_loop, 1),  KERNEL(early_exit, 0),
      KERNEL(bytes, 2),        KERNEL(cache_operators, 1),
      KERNEL(many_readers, 1), KERNEL(semaphore, 1),
      KERNEL(wide_tile, 0),    KERNEL(bulk_copy, 1),
      HOST(two_streams),       HOST(default_stream),
      HOST(managed),           HOST(pool),
      HOST(dependent_launch),  HOST(large)};
  nf_runner_seed(atoi(arguments[3]));
  const int steps = all.at(arguments[1])(atoi(arguments[2]));
  printf("%d\n", steps);
  return cudaDeviceSynchronize() || steps < 0;
}
