// Two faults: a NaN never wins, and the last element of a long row is not read.
#include <stdint.h>

void row_max(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  for (int64_t row = 0; row < rows; row++, x += n) {
    int64_t best = 0;
    for (int64_t i = 1; i < n - (n > 40); i++)
      best = x[i] > x[best] ? i : best;
    value[row] = x[best];
    index[row] = best;
  }
}
