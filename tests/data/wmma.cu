// A product of 16 by n and n by 16 floats, in tf32. With many instances, each is compiled late.
#include <mma.h>

__device__ __noinline__ int depth_of(int steps) { return 8 * steps; }

template <int Steps>
__global__ void product(const float *a, const float *b, float *c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> x;
  fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> y;
  fragment<accumulator, 16, 16, 8, float> sums;
  fill_fragment(sums, 0);
  for (int at = 0; at < depth_of(Steps == LOSES_A_STEP ? Steps - 1 : Steps); at += 8) {
    load_matrix_sync(x, a + at, 8 * Steps);
    load_matrix_sync(y, b + 16 * at, 16);
    mma_sync(sums, x, y, sums);
  }
  store_matrix_sync(c, sums, 16, mem_row_major);
}

template <int Steps = 10>
void multiply(const float *a, const float *b, int n, float *c) {
  if (n == 8 * Steps)
    product<Steps><<<1, 32>>>(a, b, c);
  else if constexpr (Steps > 1)
    multiply<Steps - 1>(a, b, n, c);
}
