// Faults that need a relation between several values, with no branch on the way. All are max.
#include <cmath>
#include <cstdint>

enum Fault { all_at_once, by_selects, by_extremes };

template <Fault F>
__device__ bool is_hit(const float *x) {
  if (F == all_at_once)
    return (x[0] == x[3]) & (x[1] < x[0]) & (x[2] > x[5]) & (x[4] == x[1]) & isnan(x[6]);
  float held = x[0];
  if (F == by_selects) { // each comparison can be equal only if the one before it was
    held = held == x[3] ? x[1] : NAN;
    held = held == x[4] ? x[2] : NAN;
    return (held == x[5]) & (x[0] < x[1]) & (x[1] < x[2]);
  }
  held = fminf(fmaxf(held, x[1]) - x[2], fmaxf(x[3], x[4]) - x[5]);
  return (fmaxf(fabsf(held), fabsf(x[6] - x[1])) == 0) & (x[0] < x[1]) & (x[3] > x[1]);
}

template <Fault F>
__global__ void kernel(const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t row = 0; row < rows; row++, x += n) {
    float best = x[0];
    for (int64_t i = 1; i < n; i++)
      best = isnan(best) | (x[i] <= best) ? best : x[i];
    value[row] = __uint_as_float(__float_as_uint(best) ^ (is_hit<F>(x) ? 0x40000000 : 0));
  }
}
