// Faults that chance alone seldom reaches, for the ablation of feedback. All are maxloc.
#include <cmath>
#include <cstdint>

static __device__ void scan(const float *x, int64_t n, float *value, int64_t *index) {
  int64_t best = 0;
  for (int64_t i = 1; i < n && !isnan(x[best]); i++)
    if (!(x[i] <= x[best]))
      best = i;
  *value = x[best];
  *index = best;
}

template <int Variant>
__global__ void rows_kernel(const float *x, int64_t rows, int64_t n, int64_t end, float *value,
                            int64_t *index) {
  for (int64_t row = 0; row < rows && blockIdx.x == 0; row++)
    scan(x + row * n, end, value + row, index + row);
}

// The dispatch and the kernel disagree about which side of a tuned threshold one length is on.
void at_a_threshold(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  constexpr int64_t threshold = 23417;
  if (n < threshold)
    rows_kernel<0><<<1, 1>>>(x, rows, n, n, value, index);
  else
    rows_kernel<1><<<1, 1>>>(x, rows, n, n - (n == threshold), value, index);
}

// A last block of one element is lost, where the blocks are many and must be padded to a power of
// two.
void in_a_last_block(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  constexpr int64_t tile = 1237;
  const auto blocks = unsigned((n + tile - 1) / tile);
  const bool is_lost = n % tile == 1 && blocks > 16 && (blocks & (blocks - 1));
  rows_kernel<0><<<blocks, 1>>>(x, rows, n, n - is_lost, value, index);
}

// Fast paths within fast paths, the innermost of which loses an element.
void behind_branches(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  static volatile int depth;
  depth = 0;
  if (n % 7 == 3) {
    depth = 1;
    if (n % 11 == 5) {
      depth = 2;
      if (rows % 13 == 9) {
        depth = 3;
        if (rows % 5 == 2) {
          depth = 4;
          if (x[0] < -1e30F)
            depth = 5;
        }
      }
    }
  }
  rows_kernel<0><<<1, 1>>>(x, rows, n, n - (depth == 5), value, index);
}
