// Uses and misuses of CUDA, for the CPU runner. The length of the row chooses one, so that a single
// build serves them all. Each that does not crash should give x[0], which is all that the row
// holds.
#include <cstdint>
#include <cuda_fp16.h>

__global__ void first(const float *x, float *value) { *value = *x; }
__global__ void __launch_bounds__(128) bounded(const float *x, float *value) { *value = *x; }

__global__ void reads_pair(const float *x, float *value, int offset) {
  *value = __low2float(*(const __half2 *)((const char *)x + offset));
}

__global__ void indexes_shared(const float *x, float *value, int written, int read) {
  __shared__ float cells[32];
  cells[threadIdx.x + written] = *x;
  __syncthreads();
  const float got = __shfl_sync(~0U, cells[threadIdx.x + read], 0);
  *value = got;
}

__global__ void indexes_global(const float *x, float *value, float *cells, int written, int read) {
  cells[threadIdx.x + written] = *x;
  __syncwarp();
  *value = __shfl_sync(~0U, cells[threadIdx.x + read], 0);
}

__global__ void splits_barrier(const float *x, float *value) {
  if (threadIdx.x % 2)
    __syncthreads();
  else
    *value = __shfl_sync(~0U, *x, 0);
}

__global__ void lacks_barrier(const float *x, float *value) {
  __shared__ float cell;
  if (threadIdx.x == 0)
    cell = *x;
  __syncwarp();
  if (threadIdx.x == 63)
    *value = cell;
}

__global__ void waits_for_last_block(const float *x, float *value, volatile int *flag) {
  if (blockIdx.x == gridDim.x - 1)
    *flag = 1;
  while (*flag != 1) {
  }
  *value = *x;
}

__global__ void may_break(const float *x, float *value, bool breaks) {
  if (breaks)
    asm volatile("pmevent 1;");
  *value = *x;
}

__global__ void asserts(const float *x, float *value) {
  if (value != x)
    __trap();
}

__global__ void leaves_itself_out(const float *x, float *value) { *value = __shfl_sync(1, *x, 0); }

__global__ void fills_dynamic_shared(const float *x, float *value) {
  extern __shared__ float cells[];
  cells[threadIdx.x] = *x;
  __syncthreads();
  *value = cells[0];
}

void run(const float *x, int64_t which, float *value, float *scratch) {
  static float on_host;
  float *cells = nullptr;
  cudaGraph_t graph = nullptr;
  switch (which) {
  case 1:
    return bounded<<<1, 128>>>(x, value);
  case 2:
    return bounded<<<1, 129>>>(x, value);
  case 3:
    return first<<<1, 1025>>>(x, value);
  case 4:
    return first<<<1, 1, 48 * 1024 + 1>>>(x, value);
  case 5:
    return reads_pair<<<1, 1>>>(x, value, 2);
  case 6:
    return indexes_shared<<<1, 32>>>(x, value, 1, 1);
  case 7:
    return indexes_shared<<<1, 32>>>(x, value, 0, 1);
  case 8:
  case 9:
  case 10:
    cudaMalloc(&cells, 32 * sizeof(float));
    indexes_global<<<1, 32>>>(x, value, cells, which == 8, which == 9);
    cudaFree(cells);
    if (which == 10)
      first<<<1, 1>>>(cells, value);
    return;
  case 11:
    return first<<<1, 1>>>(&on_host, value);
  case 12:
    return splits_barrier<<<1, 64>>>(x, value);
  case 13:
    return lacks_barrier<<<1, 64>>>(x, value);
  case 14:
    cudaMemset(scratch, 0, sizeof(int));
    return waits_for_last_block<<<5, 1>>>(x, value, (int *)scratch);
  case 15:
  case 16:
    return may_break<<<1, 1>>>(x, value, which == 16);
  case 17:
    cudaGraphCreate(&graph, 0);
    return first<<<1, 1>>>(x, value);
  case 18:
    return asserts<<<1, 1>>>(x, value);
  case 20:
    return leaves_itself_out<<<1, 2>>>(x, value);
  case 21:
    return fills_dynamic_shared<<<1, 64, 64>>>(x, value);
  default:
    on_host = *x; // NOLINT: the host reads device memory
    return first<<<1, 1>>>(x, value + (on_host == 123));
  }
}
