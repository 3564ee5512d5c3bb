// Ten right kernels that were written after the prover, to see how many it proves unaided.
#include "../../tests/data/proofs/target.cuh"

#include <climits>
#include <cmath>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

struct Larger {
  __device__ float operator()(float a, float b) const {
    return isnan(a) || isnan(b) ? NAN : a < b ? b : a;
  }
};
struct Pair {
  float value;
  int index;
};
// `a` lies before `b`.
struct EarlierBest {
  __device__ Pair operator()(Pair a, Pair b) const {
    return isnan(a.value) || a.value >= b.value ? a : b;
  }
};
__device__ unsigned key_of(float x) {
  const unsigned bits = __float_as_uint(x);
  return isnan(x) ? ~0U : bits ^ (unsigned(int(bits) >> 31) | 0x80000000U);
}
__device__ float value_of(unsigned key) {
  return __uint_as_float(key & 0x80000000U ? key ^ 0x80000000U : ~key);
}

#define LAUNCH(grid, block)                                                                        \
  void launch(const float *x, int rows, int n, float *value, int64_t *index) {                     \
    kernel<<<grid, block>>>(x, rows, n, value, index);                                             \
  }
#define KERNEL __global__ void kernel(const float *x, int rows, int n, float *value, int64_t *index)

namespace groups {
constexpr auto op = "max";
KERNEL {
  namespace cg = cooperative_groups;
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  float best = -INFINITY;
  for (int i = tile.thread_rank(); i < n; i += 16)
    best = Larger()(best, x[blockIdx.x * n + i]);
  best = cg::reduce(tile, best, Larger());
  if (tile.thread_rank() == 0)
    value[blockIdx.x] = best;
}
LAUNCH(rows, 16)
} // namespace groups

namespace warps_then_block {
constexpr auto op = "maxloc";
__device__ Pair of_warp(Pair p) {
  for (int distance = 1; distance < 32; distance *= 2)
    p = EarlierBest()(
        p, {__shfl_down_sync(~0U, p.value, distance), __shfl_down_sync(~0U, p.index, distance)});
  return p;
}
KERNEL {
  __shared__ Pair each[4];
  const int share = (n + 127) / 128, first = threadIdx.x * share;
  Pair best = {-INFINITY, 0};
  for (int i = first; i < min(n, first + share); i++)
    best = EarlierBest()(best, {x[blockIdx.x * n + i], i});
  best = of_warp(best);
  if (threadIdx.x % 32 == 0)
    each[threadIdx.x / 32] = best;
  __syncthreads();
  best = of_warp(threadIdx.x < 4 ? each[threadIdx.x] : Pair{-INFINITY, 0});
  if (threadIdx.x == 0)
    value[blockIdx.x] = best.value, index[blockIdx.x] = best.index;
}
LAUNCH(rows, 128)
} // namespace warps_then_block

namespace redux {
constexpr auto op = "max";
KERNEL {
  unsigned best = 0;
  for (int i = threadIdx.x; i < n; i += 32)
    best = max(best, key_of(x[blockIdx.x * n + i]));
  best = __reduce_max_sync(~0U, best);
  if (threadIdx.x == 0)
    value[blockIdx.x] = value_of(best);
}
LAUNCH(rows, 32)
} // namespace redux

namespace first_vote {
constexpr auto op = "argmax";
KERNEL {
  Pair best = {-INFINITY, 0};
  for (int tile = 0; tile < n; tile += 32) {
    const int i = tile + threadIdx.x;
    const float own = i < n ? x[blockIdx.x * n + i] : -INFINITY;
    float top = own;
    for (int mask = 16; mask > 0; mask /= 2)
      top = Larger()(top, __shfl_xor_sync(~0U, top, mask));
    best =
        EarlierBest()(best, {top, tile + __ffs(__ballot_sync(~0U, own == top || isnan(own))) - 1});
  }
  if (threadIdx.x == 0)
    index[blockIdx.x] = best.index;
}
LAUNCH(rows, 32)
} // namespace first_vote

namespace shared_atomics {
constexpr auto op = "max";
KERNEL {
  __shared__ unsigned best;
  if (threadIdx.x == 0)
    best = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += 64)
    atomicMax(&best, key_of(x[blockIdx.x * n + i]));
  __syncthreads();
  if (threadIdx.x == 0)
    value[blockIdx.x] = value_of(best);
}
LAUNCH(rows, 64)
} // namespace shared_atomics

namespace accumulators {
constexpr auto op = "min";
__device__ float smaller(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
KERNEL {
  float best[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
  for (int i = 0; i < n; i++)
    best[i % 4] = smaller(best[i % 4], __ldg(x + blockIdx.x * n + i));
  value[blockIdx.x] = smaller(smaller(best[0], best[1]), smaller(best[2], best[3]));
}
LAUNCH(rows, 1)
} // namespace accumulators

namespace block_scan {
constexpr auto op = "cummax";
KERNEL {
  using Scan = cub::BlockScan<Pair, 64>;
  __shared__ Scan::TempStorage room;
  Pair carried = {-INFINITY, 0};
  for (int i = threadIdx.x; i - int(threadIdx.x) < n; i += 64) {
    Pair own = {i < n ? x[blockIdx.x * n + i] : -INFINITY, i}, all;
    Scan(room).InclusiveScan(own, own, EarlierBest(), all);
    own = EarlierBest()(carried, own);
    carried = EarlierBest()(carried, all);
    if (i < n)
      value[blockIdx.x * n + i] = own.value, index[blockIdx.x * n + i] = own.index;
    __syncthreads();
  }
}
LAUNCH(rows, 64)
} // namespace block_scan

namespace warp_for_a_row {
constexpr auto op = "max";
KERNEL {
  __shared__ cub::WarpReduce<float>::TempStorage room[2];
  const int row = blockIdx.x * 2 + threadIdx.y;
  if (row >= rows)
    return;
  float best = x[row * n];
  for (int i = threadIdx.x; i < n; i += 32)
    best = Larger()(x[row * n + i], best);
  best = cub::WarpReduce<float>(room[threadIdx.y]).Reduce(best, Larger());
  if (threadIdx.x == 0)
    value[row] = best;
}
LAUNCH((rows + 1) / 2, dim3(32, 2))
} // namespace warp_for_a_row

namespace backwards {
constexpr auto op = "argmin";
KERNEL {
  const float *row = x + blockIdx.x * n;
  float best = INFINITY;
  int place = 0;
  for (int i = n; i-- > 0;) {
    const bool takes = isnan(row[i]) | (row[i] <= best);
    place += takes * (i - place);
    best = takes ? row[i] : best;
  }
  index[blockIdx.x] = place;
}
LAUNCH(rows, 1)
} // namespace backwards

namespace last_block {
constexpr auto op = "max";
__global__ void kernel(const float *x, int n, volatile float *parts, unsigned *done, float *value) {
  float best = -INFINITY;
  for (int i = blockIdx.y; i < n; i += 4)
    best = Larger()(best, x[blockIdx.x * n + i]);
  parts[blockIdx.x * 4 + blockIdx.y] = best;
  __threadfence();
  if (atomicAdd(done + blockIdx.x, 1) != 3)
    return;
  __threadfence();
  for (int i = 0; i < 4; i++)
    best = Larger()(best, parts[blockIdx.x * 4 + i]);
  value[blockIdx.x] = best;
}
void launch(const float *x, int rows, int n, float *value, int64_t *) {
  unsigned *room = nullptr;
  cudaMalloc(&room, rows * 20);
  cudaMemset(room, 0, rows * 4);
  kernel<<<dim3(rows, 4), 1>>>(x, n, reinterpret_cast<float *>(room + rows), room, value);
  cudaFree(room);
}
} // namespace last_block

const nf_target targets[] = {TARGET(groups),     TARGET(warps_then_block), TARGET(redux),
                             TARGET(first_vote), TARGET(shared_atomics),   TARGET(accumulators),
                             TARGET(block_scan), TARGET(warp_for_a_row),   TARGET(backwards),
                             TARGET(last_block)};
NF_PLUGIN(targets)
