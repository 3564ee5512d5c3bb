// Right kernels, in the styles that real ones have. Each namespace stands alone, and has a `launch`
// and the `op` that it does. ci/bench/proof_mutants.py mutates them.
#include <climits>
#include <cmath>
#include <cstdint>

namespace shuffles {
constexpr auto op = "maxloc";
__device__ bool beats(float a, int i, float b, int k) {
  if (a != a || b != b)
    return a != a && (b == b || i < k);
  return a > b || (a == b && i < k);
}
__global__ void kernel(const float *x, int n, float *value, int64_t *index) {
  x += blockIdx.x * n;
  float best = -INFINITY;
  int place = INT_MAX;
  for (int i = threadIdx.x; i < n; i += 32)
    if (beats(x[i], i, best, place))
      best = x[i], place = i;
  for (int distance = 16; distance > 0; distance /= 2) {
    const float theirs = __shfl_down_sync(~0U, best, distance);
    const int their_place = __shfl_down_sync(~0U, place, distance);
    if (beats(theirs, their_place, best, place))
      best = theirs, place = their_place;
  }
  if (threadIdx.x == 0)
    value[blockIdx.x] = best, index[blockIdx.x] = place;
}
void launch(const float *x, int rows, int n, float *value, int64_t *index) {
  kernel<<<rows, 32>>>(x, n, value, index);
}
} // namespace shuffles

namespace shared_tree {
constexpr auto op = "minloc";
__device__ bool beats(float a, int i, float b, int k) {
  if (i < 0 || k < 0)
    return i >= 0;
  if (isnan(a) != isnan(b))
    return isnan(a);
  return isnan(a) || a == b ? i < k : a < b;
}
__global__ void kernel(const float *x, int n, float *value, int64_t *index) {
  __shared__ float values[4];
  __shared__ int places[4];
  const int t = threadIdx.x;
  x += blockIdx.x * n;
  values[t] = 0, places[t] = -1;
  for (int i = t; i < n; i += 4)
    if (beats(x[i], i, values[t], places[t]))
      values[t] = x[i], places[t] = i;
  for (int half = 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half && beats(values[t + half], places[t + half], values[t], places[t]))
      values[t] = values[t + half], places[t] = places[t + half];
  }
  if (t == 0)
    value[blockIdx.x] = values[0], index[blockIdx.x] = places[0];
}
void launch(const float *x, int rows, int n, float *value, int64_t *index) {
  kernel<<<rows, 4>>>(x, n, value, index);
}
} // namespace shared_tree

namespace vector_loads {
constexpr auto op = "max";
__device__ float larger(float a, float b) { return a > b || a != a ? a : b; }
__global__ void kernel(const float *x, int n, float *value) {
  const int start = blockIdx.x * n, head = min(n, (4 - start % 4) % 4), packs = (n - head) / 4;
  x += start;
  float best = threadIdx.x < head ? x[threadIdx.x] : -INFINITY;
  for (int i = threadIdx.x; i < packs; i += 4) {
    const float4 v = reinterpret_cast<const float4 *>(x + head)[i];
    best = larger(larger(larger(v.x, v.y), larger(v.z, v.w)), best);
  }
  for (int i = head + 4 * packs + threadIdx.x; i < n; i += 4)
    best = larger(best, x[i]);
  for (int mask = 1; mask < 4; mask *= 2)
    best = larger(best, __shfl_xor_sync(15, best, mask));
  if (threadIdx.x == 0)
    value[blockIdx.x] = best;
}
void launch(const float *x, int rows, int n, float *value, int64_t *) {
  kernel<<<rows, 4>>>(x, n, value);
}
} // namespace vector_loads

namespace packed_keys {
constexpr auto op = "argmax";
__device__ unsigned long long key_of(float x, int i) {
  const unsigned bits = x == 0 ? 0 : __float_as_uint(x);
  const unsigned rank = x != x ? ~0U : bits >= 0x80000000U ? ~bits : bits | 0x80000000U;
  return (unsigned long long)rank << 32 | unsigned(~i);
}
__global__ void gather(const float *x, int n, unsigned long long *keys) {
  const int i = blockIdx.y * 32 + threadIdx.x;
  unsigned long long key = i < n ? key_of(x[blockIdx.x * n + i], i) : 0;
  for (int mask = 16; mask > 0; mask /= 2)
    key = max(key, __shfl_xor_sync(~0U, key, mask));
  if (threadIdx.x == 0)
    atomicMax(keys + blockIdx.x, key);
}
__global__ void unpack(int64_t *index) { index[blockIdx.x] = ~unsigned(index[blockIdx.x]); }
void launch(const float *x, int rows, int n, float *, int64_t *index) {
  cudaMemsetAsync(index, 0, rows * sizeof *index);
  gather<<<dim3(rows, (n + 31) / 32), 32>>>(x, n, reinterpret_cast<unsigned long long *>(index));
  unpack<<<rows, 1>>>(index);
}
} // namespace packed_keys

namespace two_launches {
constexpr auto op = "min";
__global__ void kernel(const float *x, int n, int share, float *out) {
  const int first = blockIdx.y * share, end = min(n, first + share);
  x += blockIdx.x * n;
  float best = x[first];
  for (int i = first + 1; i < end; i++)
    best = best == best && !(x[i] >= best) ? x[i] : best;
  out[blockIdx.x * gridDim.y + blockIdx.y] = best;
}
void launch(const float *x, int rows, int n, float *value, int64_t *) {
  const int share = 2 + n / 16, parts = (n + share - 1) / share;
  float *partial = nullptr;
  cudaMalloc(&partial, rows * parts * sizeof *partial);
  kernel<<<dim3(rows, parts), 1>>>(x, n, share, partial);
  kernel<<<rows, 1>>>(partial, parts, parts, value);
  cudaFree(partial);
}
} // namespace two_launches

namespace nan_flag {
constexpr auto op = "max";
__global__ void kernel(const float *x, int n, float *value) {
  x += blockIdx.x * n;
  float best = -INFINITY;
  bool has_nan = false;
  for (int i = threadIdx.x; i < n; i += 32) {
    best = fmaxf(best, x[i]);
    has_nan = has_nan || x[i] != x[i];
  }
  for (int mask = 16; mask > 0; mask /= 2)
    best = fmaxf(best, __shfl_xor_sync(~0U, best, mask));
  has_nan = __any_sync(~0U, has_nan);
  if (threadIdx.x == 0)
    value[blockIdx.x] = has_nan ? NAN : best;
}
void launch(const float *x, int rows, int n, float *value, int64_t *) {
  kernel<<<rows, 32>>>(x, n, value);
}
} // namespace nan_flag

namespace two_passes {
constexpr auto op = "argmax";
__device__ float larger(float a, float b) { return a > b || a != a ? a : b; }
__global__ void kernel(const float *x, int n, int64_t *index) {
  x += blockIdx.x * n;
  float best = -INFINITY;
  for (int i = threadIdx.x; i < n; i += 32)
    best = larger(best, x[i]);
  for (int mask = 16; mask > 0; mask /= 2)
    best = larger(best, __shfl_xor_sync(~0U, best, mask));
  int place = INT_MAX;
  for (int i = threadIdx.x; i < n; i += 32)
    if (x[i] == best || x[i] != x[i])
      place = min(place, i);
  for (int mask = 16; mask > 0; mask /= 2)
    place = min(place, __shfl_xor_sync(~0U, place, mask));
  if (threadIdx.x == 0)
    index[blockIdx.x] = place;
}
void launch(const float *x, int rows, int n, float *, int64_t *index) {
  kernel<<<rows, 32>>>(x, n, index);
}
} // namespace two_passes

namespace stops_at_nan {
constexpr auto op = "maxloc";
__global__ void kernel(const float *x, int rows, int n, float *value, int64_t *index) {
  const int row = blockIdx.x * 2 + threadIdx.x;
  if (row >= rows)
    return;
  x += row * n;
  float best = x[0];
  int place = 0;
  for (int i = 1; i < n && best == best; i++)
    if (!(x[i] <= best))
      best = x[i], place = i;
  value[row] = best, index[row] = place;
}
void launch(const float *x, int rows, int n, float *value, int64_t *index) {
  kernel<<<(rows + 1) / 2, 2>>>(x, rows, n, value, index);
}
} // namespace stops_at_nan

namespace warp_scan {
constexpr auto op = "cummax";
__device__ bool replaces(float later, float earlier) {
  return earlier == earlier && !(later <= earlier);
}
__global__ void kernel(const float *x, int n, float *value, int64_t *index) {
  const int lane = threadIdx.x, start = blockIdx.x * n;
  float carried = -INFINITY;
  int carried_place = 0;
  for (int tile = 0; tile < n; tile += 4) {
    int place = tile + lane;
    float best = x[start + min(place, n - 1)];
    for (int distance = 1; distance < 4; distance *= 2) {
      const float before = __shfl_up_sync(15, best, distance);
      const int before_place = __shfl_up_sync(15, place, distance);
      if (lane >= distance && !replaces(best, before))
        best = before, place = before_place;
    }
    if (!replaces(best, carried))
      best = carried, place = carried_place;
    if (tile + lane < n)
      value[start + tile + lane] = best, index[start + tile + lane] = place;
    carried = __shfl_sync(15, best, 3), carried_place = __shfl_sync(15, place, 3);
  }
}
void launch(const float *x, int rows, int n, float *value, int64_t *index) {
  kernel<<<rows, 4>>>(x, n, value, index);
}
} // namespace warp_scan
