// The index of each row's greatest element: a block to a row. It has a bug, for nanfuzz to find.
#include <cub/block/block_reduce.cuh>

__global__ void argmax(const float *x, int *out, int n) {
  using Best = cub::KeyValuePair<int, float>;
  using Reduce = cub::BlockReduce<Best, 128>;
  __shared__ Reduce::TempStorage storage;
  x += size_t(blockIdx.x) * n;
  Best best = {-1, -INFINITY};
  for (int i = int(threadIdx.x); i < n; i += 128)
    if (x[i] > best.value)
      best = {i, x[i]};
  best = Reduce(storage).Reduce(best, cub::ArgMax());
  if (threadIdx.x == 0)
    out[blockIdx.x] = best.key;
}
