// Runs the kernels that tests/tensor_cores.py writes to forms.inc.
#include <cstdint>
#include <cstdio>
#include <cuda.h>
#include <cuda_bf16.h>
#include <mma.h>
#include <vector>
using namespace nvcuda;
using u32 = uint32_t;
using u64 = uint64_t;
#define GIVEN const u32 *a, const u32 *b, const u32 *c, u32 *d, const CUtensorMap *map
__device__ u32 shared_address(const void *p) { return u32(__cvta_generic_to_shared(p)); }
__device__ void copy(u32 *to, const u32 *from, int words) {
  __syncthreads();
  for (int i = threadIdx.x; i < words; i += blockDim.x)
    to[i] = from[i];
  asm volatile("fence.proxy.async;");
  __syncthreads();
}
// Shared memory that starts on 1,024 bytes, as a swizzle needs.
#define TILE(name, words) __shared__ __align__(1024) u32 name[words]
__device__ u64 describe(const u32 *tile, u64 leading, u64 stride, u64 base, u64 swizzle) {
  return shared_address(tile) / 16 % 16384 | leading / 16 << 16 | stride / 16 << 32 | base << 49 |
         swizzle << 62;
}
struct Map {
  int type, rank, swizzle, fill, is_of_output;
  cuuint64_t dims[3], strides[2];
  cuuint32_t box[3], steps[3];
};
struct Form {
  void (*kernel)(GIVEN);
  int threads, words[4];
  Map map;
};

#include "forms.inc"

// It runs so many forms from a first one. stdin has each trial's three inputs; stdout gets its
// output.
int main(int, char **argv) {
  void *encode;
  cudaDriverEntryPointQueryResult found;
  u32 *parts[4];
  CUtensorMap *sent;
  std::vector<u32> words(1 << 16);
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault,
                                   &found);
  cudaMalloc(&sent, sizeof *sent);
  for (u32 *&part : parts)
    cudaMalloc(&part, 4 << 16);
  for (int k = 0; k < atoi(argv[2]); k++) {
    const Form &f = forms[atoi(argv[1]) + k];
    const Map &m = f.map;
    CUtensorMap map = {};
    if (m.rank &&
        ((decltype(&cuTensorMapEncodeTiled))encode)(
            &map, CUtensorMapDataType(m.type), m.rank, parts[m.is_of_output ? 3 : 0], m.dims,
            m.strides, m.box, m.steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CUtensorMapSwizzle(m.swizzle),
            CU_TENSOR_MAP_L2_PROMOTION_NONE, CUtensorMapFloatOOBfill(m.fill)))
      return fprintf(stderr, "form %d has an illegal map\n", int(&f - forms));
    cudaMemcpy(sent, &map, sizeof map, cudaMemcpyHostToDevice);
    for (int trial = 0; trial < TRIALS; trial++) {
      for (int i = 0; i < 3; i++)
        cudaMemcpy(parts[i], words.data(), 4 * fread(words.data(), 4, f.words[i], stdin),
                   cudaMemcpyHostToDevice);
      cudaMemset(parts[3], 0, 4 * f.words[3]);
      f.kernel<<<1, f.threads>>>(parts[0], parts[1], parts[2], parts[3], sent);
      if (cudaMemcpy(words.data(), parts[3], 4 * f.words[3], cudaMemcpyDeviceToHost))
        return fprintf(stderr, "form %d: %s\n", int(&f - forms),
                       cudaGetErrorString(cudaGetLastError()));
      fwrite(words.data(), 4, f.words[3], stdout);
    }
  }
}
