// Kernels that share memory, rightly or not, chosen by WHICH. Each gives the max of 128 numbers.
// A comment names the write that each race is to show on.
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <cuda/atomic>

enum Flaw { none, first, second, third };

__global__ void tree(Flaw flaw, const float *x, float *value) {
  __shared__ float cells[128];
  const int i = threadIdx.x;
  cells[i] = x[i]; // tree-1
  if (flaw != first)
    __syncthreads();
  for (int step = 64; step > 0; step /= 2) {
    if (i < step)
      cells[i] = fmaxf(cells[i], cells[i + step]); // tree-2 tree-3
    if (step > 32 && flaw != second)
      __syncthreads();
    else if (step > 32 || flaw != third)
      __syncwarp();
  }
  if (i == 0)
    *value = cells[0];
}

__global__ void in_lockstep(Flaw, const float *x, float *value) {
  __shared__ volatile float cells[128];
  const int i = threadIdx.x;
  cells[i] = x[i];
  __syncthreads();
  for (int step = 64; step > 0 && i < 32; step /= 2)
    cells[i] = fmaxf(fmaxf(cells[i], cells[i + step]), step == 64 ? cells[i + 96] : -INFINITY);
  if (i == 0)
    *value = cells[0];
}

__device__ void atomic_max(float *place, float x) {
  int *bits = reinterpret_cast<int *>(place);
  for (int seen = *bits, expected = ~seen; seen != expected && x > __int_as_float(seen);)
    expected = seen, seen = atomicCAS(bits, expected, __float_as_int(x)); // atomic-2
}

__global__ void atomic(Flaw flaw, const float *x, float *value) {
  __shared__ float best;
  best = -1; // every thread writes the same
  __syncthreads();
  if (flaw != first)
    atomic_max(&best, x[threadIdx.x]);
  else if (x[threadIdx.x] > best)
    best = x[threadIdx.x]; // atomic-1
  if (flaw != second)
    __syncthreads();
  if (threadIdx.x == 0)
    *value = best;
}

// A warp's lanes name places from which to go round, and any one of them may win.
__global__ void together(Flaw flaw, const float *x, float *value) {
  __shared__ int starts[4];
  const int warp = threadIdx.x / 32;
  if (threadIdx.x < 4)
    starts[threadIdx.x] = 0;
  __syncthreads();
  starts[flaw == first ? 0 : warp] = threadIdx.x / 4; // together-1
  __syncthreads();
  if (threadIdx.x == 0) {
    *value = -1;
    for (int i = 0; i < 128; i++)
      *value = fmaxf(*value, x[(starts[0] + starts[3] + i) % 128]);
  }
}

// Only the last lane changes the best so far.
__global__ void last_lane(Flaw, const float *, float *value) {
  __shared__ float best;
  if (threadIdx.x == 0)
    best = 1;
  __syncthreads();
  best = fmaxf(best, threadIdx.x == 31 ? 127 : 1); // lane-1
  __syncthreads();
  if (threadIdx.x == 0)
    *value = 127 + 0 * best;
}

__device__ float parts[128];
__device__ unsigned arrivals;

__global__ void last_block(Flaw flaw, const float *x, float *value) {
  __shared__ bool is_last;
  parts[blockIdx.x * 32 + threadIdx.x] += x[blockIdx.x * 32 + threadIdx.x] + 1; // last-1 last-2
  if (flaw == none)
    __threadfence();
  if (flaw == second)
    __threadfence_block();
  __syncthreads();
  if (threadIdx.x == 0)
    is_last = atomicAdd(&arrivals, 1) == gridDim.x - 1;
  __syncthreads();
  if (is_last && threadIdx.x == 0) {
    __threadfence();
    *value = -1;
    for (float &part : parts)
      *value = fmaxf(*value, part - 1), part = 0;
    arrivals = 0;
  }
}

__global__ void locked(Flaw flaw, const float *x, float *value) {
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> lock(arrivals);
  while (lock.exchange(1, cuda::memory_order_acquire)) {
  }
  parts[0] = fmaxf(parts[0], x[blockIdx.x]); // locked-1
  if (++parts[1] == 128)
    *value = parts[0], parts[0] = parts[1] = 0;
  lock.store(0, flaw ? cuda::memory_order_relaxed : cuda::memory_order_release);
}

static void run(const float *x, float *value) {
  const char *which = getenv("WHICH");
  const auto flaw = Flaw(which[strlen(which) - 1] - '0');
  if (strstr(which, "last"))
    last_block<<<4, 32>>>(flaw, x, value);
  else if (strstr(which, "lane"))
    last_lane<<<1, 32>>>(flaw, x, value);
  else if (strstr(which, "locked"))
    locked<<<128, 1>>>(flaw, x, value);
  else
    (strstr(which, "tree")       ? tree
     : strstr(which, "atomic")   ? atomic
     : strstr(which, "together") ? together
                                 : in_lockstep)<<<1, 128>>>(flaw, x, value);
}
