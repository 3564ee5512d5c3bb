// Functions with several arguments. With FAULT set, each has one.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

static int is_faulty(void) { return getenv("FAULT") != NULL; }

// The parameters go by their names, in any order.
void add_rms_norm(float *y, const float *x, float *residual, const float *w, int rows, int n,
                  float eps) {
  for (int at = 0; at < rows * n; at += n) {
    float squares = 0;
    for (int i = at; i < at + n; i++) {
      const float sum = x[i] + residual[i];
      squares += sum * sum;
      y[i] = sum;
      residual[i] = is_faulty() && i - at >= 5 ? x[i] : sum;
    }
    for (int i = 0; i < n; i++)
      y[at + i] *= w[i] / sqrtf(squares / (float)n + eps);
  }
}

void scale_rows(const float *x, int64_t x_stride0, int64_t x_stride1, float factor, int64_t rows,
                int64_t n, float *y) {
  for (int64_t row = 0; row < rows; row++)
    for (int64_t i = 0; i < n; i++)
      y[row * n + i] = factor * x[row * x_stride0 + i * (is_faulty() ? 1 : x_stride1)];
}

void sum(const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t row = 0; row < rows; row++) {
    value[row] = 0;
    for (int64_t i = 0; i < n; i++)
      value[row] += x[row * n + i];
  }
}

static void flags(const float *x, int64_t rows, int64_t n, int32_t *value, int is_blind) {
  for (int64_t row = 0; row < rows; row++) {
    value[row] = 0;
    for (int64_t i = 0; i < n && !is_blind; i++)
      value[row] |= !isfinite(x[row * n + i]);
  }
}
void found_inf(const float *x, int64_t rows, int64_t n, int32_t *value) {
  flags(x, rows, n, value, 0);
}
void may_find_inf(const float *x, int64_t rows, int64_t n, int32_t *value) {
  flags(x, rows, n, value, is_faulty());
}

void rounds(const float *x, int64_t rows, int64_t n, int8_t *value) {
  for (int64_t i = 0; i < rows * n; i++)
    value[i] = (int8_t)rintf(fminf(fmaxf(x[i], -127), 127));
}
void may_truncate(const float *x, int64_t rows, int64_t n, int8_t *value) {
  for (int64_t i = 0; i < rows * n; i++) {
    const float within = fminf(fmaxf(x[i], -127), 127);
    value[i] = (int8_t)(is_faulty() ? within : roundf(within)); // which differs at a half
  }
}
