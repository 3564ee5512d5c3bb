// Row maxima that a GPU may get wrong though their results on a CPU are right, and right ones that
// are hard on the CPU runner. WHICH chooses one, so that a single build serves them all.
#include <cmath>
#include <cooperative_groups.h>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>

__device__ float larger(float a, float b) { return a != a || a > b ? a : b; }

__device__ float warp_max(float own) {
  for (int step = 16; step; step /= 2)
    own = larger(own, __shfl_xor_sync(~0U, own, step));
  return own;
}

__global__ void in_parts(const float *x, int64_t n, float *parts) {
  float best = -INFINITY;
  for (int64_t i = blockIdx.x * 32 + threadIdx.x; i < n; i += gridDim.x * 32)
    best = larger(best, x[i]);
  best = warp_max(best);
  if (!threadIdx.x)
    parts[blockIdx.x] = best; // the part
}

__global__ void first_32(const float *parts, int count, float *value) {
  const float best = warp_max(threadIdx.x < count ? parts[threadIdx.x] : -INFINITY);
  if (!threadIdx.x)
    *value = best;
}

__global__ void masks_late(const volatile float *x, int64_t n, float *value) {
  float best = -INFINITY;
  for (int64_t i = threadIdx.x; i - threadIdx.x < n; i += 32) {
    const float own = x[i]; // the late mask
    best = larger(best, i < n ? own : -INFINITY);
  }
  best = warp_max(best);
  if (!threadIdx.x)
    *value = best;
}

// Two warps, with no barrier between them.
__global__ void unsynchronized(const float *x, int64_t n, float *value, bool drops_tail,
                               bool races_again) {
  __shared__ float halves[2], count;
  float best = -INFINITY;
  n -= drops_tail && n > 64 ? n % 64 : 0;
  for (int64_t i = threadIdx.x; i < n; i += 64)
    best = larger(best, x[i]);
  best = warp_max(best);
  if (threadIdx.x % 32 == 0)
    halves[threadIdx.x / 32] = best;
  if (!threadIdx.x)
    *value = larger(halves[0], halves[1]);

  // These lines are far from the first race.
  //
  if (races_again && threadIdx.x % 32 == 0)
    count = threadIdx.x ? 1 : count + 2; // the second race
}

__global__ void whole_grid(const float *x, int64_t n, float *parts, float *value) {
  const auto grid = cooperative_groups::this_grid();
  float best = -INFINITY;
  for (int64_t i = blockIdx.x; i < n && !threadIdx.x; i += gridDim.x)
    best = larger(best, x[i]);
  if (!threadIdx.x)
    parts[blockIdx.x] = best;
  grid.sync();
  for (unsigned i = 0; i < gridDim.x && !grid.thread_rank(); i++)
    *value = best = larger(best, parts[i]);
}

// It takes a pass over the row for each element. With `stalls`, it never ends on a long row.
__global__ void quadratic(const volatile float *x, int64_t n, float *value, bool stalls) {
  for (int64_t i = 0; i < n; i += !stalls || n < 1000) {
    float best = -INFINITY;
    for (int64_t k = 0; k < (stalls ? 1 : n); k++)
      best = larger(best, x[k]);
    *value = best;
  }
}

void run(const float *x, int64_t n, float *value, float *scratch, int64_t scratch_bytes) {
  static const std::string which = getenv("WHICH");
  static const int processors = [] {
    int count = 1;
    if (which == "by-size" || which == "whole-grid")
      cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0);
    return count;
  }();
  static cudaStream_t other;
  static float *staged;
  if (!other) {
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    cudaMallocHost(&staged, sizeof(float));
  }
  void *arguments[] = {&x, &n, &scratch, &value};
  if (which == "throws")
    throw std::runtime_error("the real cause\n" + std::string(3000, '#'));
  if (which == "masks-late")
    return masks_late<<<1, 32>>>(x, n, value);
  if (which.find("unsynchronized") == 0)
    return unsynchronized<<<1, 64>>>(x, n, value, which.back() == '1', which.back() == '2');
  if (which == "whole-grid")
    return (void)cudaLaunchCooperativeKernel((void *)whole_grid, processors, 256, arguments);
  if (which == "quadratic" || which == "stalls")
    return quadratic<<<1, 1>>>(x, n, value, which == "stalls");
  if (which == "past-scratch")
    scratch += scratch_bytes / sizeof(float) - 1;
  // Only a few lengths have a launch of their own, and the streams' fault.
  const bool is_rare = which == "rare-streams" && n > 250 && n < 260;
  const int blocks = is_rare ? 8 : 2 * processors;
  in_parts<<<blocks, 32, 0, is_rare ? other : nullptr>>>(x, n, scratch);
  first_32<<<1, 32>>>(scratch, blocks, value);
  if (which == "early-read") {
    cudaMemcpyAsync(staged, value, sizeof(float), cudaMemcpyDeviceToHost);
    const float best = *staged; // the early read
    cudaMemcpy(value, &best, sizeof best, cudaMemcpyHostToDevice);
  }
}
