// A faulty function of each of four families.
#include <math.h>
#include <stdint.h>

// A NaN is not carried forward.
void running_max(const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t i = 0; i < rows * n; i++)
    value[i] = i % n == 0 || !(x[i] <= value[i - 1]) ? x[i] : value[i - 1];
}

// The index counts from the start of x.
void segment_argmax(const float *x, const int64_t *offsets, int64_t segments, int64_t *index) {
  for (int64_t s = 0; s < segments; s++) {
    int64_t best = offsets[s];
    for (int64_t i = best + 1; i < offsets[s + 1]; i++)
      best = !(x[i] <= x[best]) && !isnan(x[best]) ? i : best;
    index[s] = best;
  }
}

// The max is not subtracted.
void softmax(const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t row = 0; row < rows; row++, x += n, value += n) {
    double sum = 0;
    for (int64_t i = 0; i < n; i++)
      sum += expf(x[i]);
    for (int64_t i = 0; i < n; i++)
      value[i] = (float)(expf(x[i]) / sum);
  }
}

// The comparison is made in floats.
void integer_max(const int32_t *x, int64_t rows, int64_t n, int32_t *value) {
  for (int64_t row = 0; row < rows; row++, x += n) {
    value[row] = x[0];
    for (int64_t i = 1; i < n; i++)
      value[row] = (float)x[i] > (float)value[row] ? x[i] : value[row];
  }
}
