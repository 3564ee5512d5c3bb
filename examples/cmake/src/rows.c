#include <math.h>
#include <rows.h>

static int beats(float x, float best) { return x > best || (isnan(x) && !isnan(best)); }

void rows_argmax(const float *x, int64_t rows, int64_t n, int64_t *out) {
  for (int64_t row = 0; row < rows; row++, x += n) {
    out[row] = 0;
    for (int64_t i = 1; i < n; i++)
      if (beats(x[i], x[out[row]]))
        out[row] = i;
  }
}

void rows_cummax(const float *x, int64_t rows, int64_t n, float *out) {
  for (int64_t i = 0; i < rows * n; i++)
    out[i] = i % n == 0 || beats(x[i], out[i - 1]) ? x[i] : out[i - 1];
}
