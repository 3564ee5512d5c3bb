// Softmax as it is commonly written, in plain f32. Each is right.
#include <math.h>
#include <stdint.h>

void two_pass(const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t r = 0; r < rows; r++, x += n, value += n) {
    float top = -INFINITY, sum = 0;
    for (int64_t i = 0; i < n; i++)
      top = fmaxf(top, x[i]);
    for (int64_t i = 0; i < n; i++)
      sum += value[i] = expf(x[i] - top);
    for (int64_t i = 0; i < n; i++)
      value[i] *= 1 / sum;
  }
}

// With exp as fast math has it: a rounded product, and a flush.
static float fast_exp(float d) {
  const float e = exp2f(d * 1.44269504F);
  return e < 0x1p-126F ? 0 : e;
}

void online(const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t r = 0; r < rows; r++, x += n, value += n) {
    float top = -INFINITY, sum = 0;
    for (int64_t i = 0; i < n; i++) {
      const float old = top;
      top = fmaxf(top, x[i]);
      if (x[i] != -INFINITY)
        sum = sum * fast_exp(old - top) + fast_exp(x[i] - top);
    }
    for (int64_t i = 0; i < n; i++)
      value[i] = fast_exp(x[i] - top) / sum;
  }
}
