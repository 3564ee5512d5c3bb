// An argmax on CUB, with a block for each row, for proofs.py.
#include <cmath>
#include <cub/block/block_reduce.cuh>
using Pair = cub::KeyValuePair<int, float>;
struct Better {
  __device__ Pair operator()(const Pair &a, const Pair &b) const {
    const bool an = isnan(a.value), bn = isnan(b.value);
    if (an != bn)
      return an ? a : b;
    if (an || a.value == b.value)
      return a.key < b.key ? a : b;
    return a.value > b.value ? a : b;
  }
};
__global__ void argmax(const float *x, float *value, int *index, int n) {
  using Reduce = cub::BlockReduce<Pair, 128>;
  __shared__ typename Reduce::TempStorage room;
  x += (long)blockIdx.x * n;
  Pair best = {INT_MAX, -INFINITY};
  for (int i = threadIdx.x; i < n; i += 128)
    best = Better()(best, Pair{i, x[i]});
  best = Reduce(room).Reduce(best, Better());
  if (threadIdx.x == 0)
    value[blockIdx.x] = best.value, index[blockIdx.x] = best.key;
}
