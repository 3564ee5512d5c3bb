// CUB and Thrust, at the level of a block and of the device, as checks.
#include "check.cuh"

#include <algorithm>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

struct Larger {
  __host__ __device__ float operator()(float a, float b) const { return a > b ? a : b; }
};
struct Descends {
  __host__ __device__ bool operator()(float a, float b) const { return a > b; }
};

__global__ void in_a_block() {
  using Reduce = cub::BlockReduce<cub::KeyValuePair<int, float>, 128>;
  using Scan = cub::BlockScan<int, 128, cub::BLOCK_SCAN_RAKING>;
  using Sort = cub::BlockRadixSort<float, 128, 2>;
  __shared__ Reduce::TempStorage for_reduce;
  __shared__ Scan::TempStorage for_scan;
  __shared__ Sort::TempStorage for_sort;
  const int id = threadIdx.x;
  const auto best = Reduce(for_reduce).Reduce({id, float(id * 5 % 64)}, cub::ArgMax());
  int sum;
  Scan(for_scan).ExclusiveSum(2, sum);
  float keys[] = {float(id * 77 % 128) - 100, float(id * 33 % 128) + 28};
  Sort(for_sort).Sort(keys);
  CHECK((id || (best.key == 51 && best.value == 63)) && sum == 2 * id);
  CHECK(keys[0] == 2 * id - 100 && keys[1] == 2 * id - 99);
}

template <typename Call>
void with_storage(Call call) {
  size_t bytes = 0;
  void *storage = nullptr;
  CHECK(!call(storage, bytes) && !cudaMalloc(&storage, bytes) && !call(storage, bytes));
  cudaFree(storage);
}

int main(int argc, char **) {
  nf_runner_seed(argc - 1);
  in_a_block<<<2, 128>>>();
  for (const int n : {100, 60000}) { // one tile, and look-back over many
    std::vector<float> x(n), expected(n);
    for (int i = 0; i < n; i++)
      x[i] = float(i * 7919LL % 10007) - 5000 + float(i / 8);
    float *in = to_device(x), *out = to_device(x);
    with_storage([&](void *storage, size_t &bytes) {
      return cub::DeviceScan::InclusiveScan(storage, bytes, in, out, Larger(), n);
    });
    std::partial_sum(x.begin(), x.end(), expected.begin(), Larger());
    CHECK(to_host(out, n) == expected);
    with_storage([&](void *storage, size_t &bytes) {
      return cub::DeviceRadixSort::SortKeysDescending(storage, bytes, in, out, n);
    });
    thrust::device_vector<float> merged(x);
    thrust::sort(merged.begin(), merged.end(), Descends());
    std::sort(x.begin(), x.end(), Descends());
    CHECK(to_host(out, n) == x && to_host(merged.data().get(), n) == x);
  }
  return finish();
}
