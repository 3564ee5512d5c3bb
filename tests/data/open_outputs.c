// Functions that are wrong only where a contract leaves the result open, or where a bound is slack.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int is(const char *which) {
  const char *chosen = getenv("WHICH");
  return chosen && strcmp(chosen, which) == 0;
}

static float top(const float *x, int64_t n) {
  float best = -INFINITY;
  for (int64_t i = 0; i < n; i++)
    best = best != best || x[i] <= best ? best : x[i];
  return best;
}

static double total(const float *x, int64_t n, float best) {
  double sum = 0;
  for (int64_t i = 0; i < n; i++)
    sum += expf(x[i] - best);
  return sum;
}

void softmax(const float *x, int64_t rows, int64_t n, float *value) {
  const float scale = is("negative") ? -0.5F : is("short") ? 0.9F : 1;
  const int skips = is("unwritten"), spoils = is("garbage"), guards = is("guarded");
  for (; rows-- > 0; x += n, value += n) {
    const float best = top(x, n);
    const double sum = total(x, n, best);
    for (int64_t i = 0; i < n && !(skips && best == -INFINITY); i++)
      value[i] = spoils && isinf(best)         ? 42
                 : guards && best == -INFINITY ? 0
                                               : (float)(scale * expf(x[i] - best) / sum);
  }
}

void logsumexp(const float *x, int64_t rows, int64_t n, float *value) {
  for (int64_t row = 0; row < rows; row++, x += n) {
    const float best = top(x, n);
    value[row] = !isinf(best) || is("nan") ? (float)(best + log(total(x, n, best)))
                 : is("zero")              ? 0
                                           : best;
  }
}

void segmax(const float *x, int64_t n, const int64_t *offsets, int64_t segments, float *value) {
  const int skips = is("unwritten");
  (void)n;
  for (int64_t i = 0; i < segments; i++)
    if (offsets[i] < offsets[i + 1] || !skips)
      value[i] = top(x + offsets[i], offsets[i + 1] - offsets[i]);
}

void row_fmax(const float *x, int64_t rows, int64_t n, float *value, const int64_t *index) {
  const int spoils = is("garbage");
  (void)index;
  for (int64_t row = 0; row < rows; row++, x += n) {
    int is_spoilt = 0;
    value[row] = NAN;
    for (int64_t i = 0; i < n; i++) {
      uint32_t bits;
      memcpy(&bits, &x[i], sizeof bits);
      value[row] = fmaxf(value[row], x[i]);
      is_spoilt |= spoils && isnan(x[i]) && !(bits & 1 << 22);
    }
    value[row] = is_spoilt ? 42 : value[row];
  }
}

// An insertion sort, in which a NaN comes last or stops the elements behind it.
void sort(const float *x, int64_t rows, int64_t n, float *value) {
  const int passes_nan = !is("garbage");
  for (; rows-- > 0; x += n, value += n) {
    for (int64_t i = 0, at; i < n; i++) {
      for (at = i; at && (x[i] < value[at - 1] || (passes_nan && isnan(value[at - 1]))); at--)
        value[at] = value[at - 1];
      value[at] = x[i];
    }
  }
}

// In a byte, whatever was there before the call is also a result that a function may give.
void bytes(const uint8_t *x, int64_t rows, int64_t n, uint8_t *value, const int64_t *index) {
  (void)x, (void)n, (void)index;
  if (!is("unwritten"))
    memset(value, 0xa5, (size_t)rows);
}

void past_scratch(const float *x, int64_t n, float *value, char *end) {
  *value = top(x, n);
  end[is("outside") ? 0 : -1] = 0;
}
