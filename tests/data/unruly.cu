// Row maxima of one row of pairs, which misbehave on a GPU when the first element is 2.
#include <cstdint>

enum Vice { wild, slow, overrun, change, peek };

// The card may be shared, so a hang ends by itself.
static __device__ void wait_ten_seconds() {
  uint64_t start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < 10000000000);
}

template <Vice V>
__global__ void kernel(const float *x, float *value) {
  *value = x[0] < x[1] ? x[1] : x[0];
  if (x[0] != 2)
    return;
  if (V == wild)
    value[int64_t(1) << 40] = 0;
  if (V == slow)
    wait_ten_seconds();
  if (V == overrun)
    value[1] = 0;
  if (V == change)
    const_cast<float *>(x)[1] = 0.375F;
  if (V == peek && static_cast<const volatile float *>(x)[2] == 0.375F)
    *value = 0;
}

template <Vice V>
void pair(const float *x, int64_t, int64_t, float *value, int64_t *) {
  kernel<V><<<1, 1>>>(x, value);
}

void leaks(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  void *lost;
  cudaMalloc(&lost, 1 << 16);
  pair<peek>(x, rows, n, value, index);
}
