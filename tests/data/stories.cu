// Kernels with one fault each, chosen by WHICH. A comment names the line that each is to show on.
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>

struct Pair {
  float value;
  int index;
};

__device__ Pair better(Pair a, Pair b) {
  const bool is_tie = a.value == b.value || (isnan(a.value) && isnan(b.value));
  return (is_tie ? b.index < a.index : !isnan(a.value) && !(b.value <= a.value)) ? b : a;
}

__device__ Pair of_warp(Pair own) {
  for (int step = 16; step > 0; step /= 2)
    own = better(own,
                 {__shfl_down_sync(~0U, own.value, step), __shfl_down_sync(~0U, own.index, step)});
  return own;
}

__device__ float larger(float a, float b) {
  return fmaxf(a, b); // fmax
}

__global__ void by_fmax(const float *x, int n, float *value) {
  float best = x[0];
  for (int i = 1; i < n; i++)
    best = larger(best, x[i]); // fmax's caller
  *value = best;
}

__global__ void by_fmin(const float *x, int n, float *value) {
  float best = x[0];
  for (int i = 1; i < n; i++)
    best = fminf(best, x[i]); // fmin
  *value = best;
}

__global__ void from_a_floor(const float *x, int n, float *value, int64_t *index) {
  float best = -FLT_MAX;
  int at = -1;
  for (int i = 0; i < n; i++) {
    if (x[i] > best) { // floor
      best = x[i];
      at = i;
    }
  }
  *value = best;
  *index = at;
}

__global__ void last_tie(const float *x, int n, float *value, int64_t *index) {
  int at = 0;
  for (int i = 1; i < n; i++)
    at = x[i] >= x[at] ? i : at; // tie
  *value = x[at];
  *index = at;
}

__global__ void whole_fours(const float *x, int n, float *value, int64_t *index) {
  Pair best = {-INFINITY, INT32_MAX};
  for (int i = threadIdx.x; i < n / 4 * 4; i += 32)
    best = better(best, {x[i], i}); // tail
  best = of_warp(best);
  if (threadIdx.x == 0)
    *value = best.value, *index = best.index;
}

__global__ void three_of_four_warps(const float *x, int n, float *value, int64_t *index) {
  __shared__ float values[4];
  __shared__ int indices[4];
  const int i = threadIdx.x;
  Pair best = of_warp({i < n ? x[i] : -INFINITY, i});
  if (i % 32 == 0)
    values[i / 32] = best.value, indices[i / 32] = best.index;
  __syncthreads();
  for (int w = 1; w < 3; w++)
    best = better(best, {values[w], indices[w]}); // part
  if (i == 0)
    *value = best.value, *index = best.index;
}

__global__ void across_warps(const float *x, int n, float *value, int64_t *index) {
  __shared__ Pair second;
  const int i = threadIdx.x;
  Pair best = of_warp({i < n ? x[i] : -INFINITY, i});
  if (i == 32)
    second = best;
  __syncthreads();
  if (i == 0) {
    best = second.value > best.value ? second : best; // warps
    *value = best.value, *index = best.index;
  }
}

__global__ void byte_index(const float *x, int n, float *value, int64_t *index) {
  Pair best = {x[0], 0};
  for (int i = 1; i < n; i++)
    best = better(best, {x[i], i});
  *value = best.value;
  *index = best.index % (n - 44); // index
}

__global__ void packed(const float *x, float *value) {
  const __half2 first = __floats2half2_rn(x[0], x[1]), second = __floats2half2_rn(x[2], x[3]);
  const __half2 both = __hmax2(first, second); // packed
  *value = __half2float(__hmax_nan(both.x, both.y));
}

__global__ void by_bits(const float *x, float *value) {
  *value = x[0];
  atomicMax(reinterpret_cast<int *>(value), __float_as_int(x[1])); // bits
}

__global__ void one_too_many(const float *x, int n, float *value, int64_t *index) {
  Pair best = {x[0], 0};
  for (int i = 1; i <= n; i++)
    best = better(best, {x[i], i}); // outside
  *value = best.value, *index = best.index;
}

__global__ void by_arithmetic(const float *x, float *value) {
  *value = (x[0] + x[1] + fabsf(x[0] - x[1])) / 2; // arithmetic
}

__global__ void stores(const float *x, int64_t at, float *value) {
  value[at] = x[at < 0 ? 0 : at]; // store
}

static bool is(const char *name) { return strcmp(getenv("WHICH"), name) == 0; }

static void run(const float *x, int n, bool is_max, float *value, int64_t *index) {
  if (is("fmax"))
    (is_max ? by_fmax : by_fmin)<<<1, 1>>>(x, n, value);
  if (is("floor") || is("tie") || is("index") || is("outside"))
    (is("floor")   ? from_a_floor
     : is("tie")   ? last_tie
     : is("index") ? byte_index
                   : one_too_many)<<<1, 1>>>(x, n, value, index);
  if (is("tail"))
    whole_fours<<<1, 32>>>(x, n, value, index);
  if (is("part") || is("warps"))
    (is("part") ? three_of_four_warps : across_warps)<<<1, 128>>>(x, n, value, index);
  if (is("packed") || is("bits") || is("arithmetic"))
    (is("packed") ? packed : is("bits") ? by_bits : by_arithmetic)<<<1, 1>>>(x, value);
  if (is("store") || is("stray") || is("crash"))
    stores<<<1, 1>>>(x, is("store") ? 0 : is("stray") ? -1 : -1000000, value);
}
