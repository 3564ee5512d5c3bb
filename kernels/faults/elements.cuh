// maximum; or with no y, x from `lo` to `hi`, as clamp and relu are.
#pragma once

#include "switch.cuh"

namespace elements {

enum Fault {
  Fmax, // https://github.com/pytorch/pytorch/issues/181801
  SecondNan,
  FminAbove,
  TailIsCopied,
  ByArithmetic
};

static __global__ void kernel(Fault fault, const float *x, const float *y, int64_t n, float lo,
                              float hi, float *value) {
  EACH_I(n) {
    const float a = x[i], b = y ? y[i] : lo;
    float high = outdoes(b, a) ? b : a;
    if (HAS(Fmax))
      high = fmaxf(a, b);
    if (HAS(SecondNan))
      high = b > a ? b : a;
    if (HAS(TailIsCopied) && n >= 1024 && i >= n / 4 * 4)
      high = a;
    if (HAS(ByArithmetic))
      high = 0.5F * (a + fabsf(a));
    value[i] = HAS(FminAbove) ? fminf(high, hi) : high > hi ? hi : high;
  }
}

inline void run(Fault fault, const float *x, const float *y, int64_t n, float lo, float hi,
                float *value) {
  kernel<<<grid_over(n), 32>>>(fault, x, y, n, lo, hi, value);
}

} // namespace elements
