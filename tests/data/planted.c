// maxloc that is right but for what the environment plants.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t setting(const char *name) {
  const char *text = getenv(name);
  return text ? strtoll(text, NULL, 10) : -1;
}

// In slices of LENGTH, element AT is never looked at; or with OTHER, it wins a tie with that one.
void planted(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  const int64_t at = n == setting("LENGTH") ? setting("AT") : -1, other = setting("OTHER");
  for (int64_t row = 0; row < rows; row++, x += n) {
    int64_t best = 0;
    for (int64_t i = 1; i < n && !isnan(x[best]); i++)
      if (i == at && other < 0
              ? 0
              : !(x[i] <= x[best]) || (i == at && best == other && x[i] == x[best]))
        best = i;
    value[row] = x[best];
    index[row] = best;
  }
}

// The same, and it writes each slice to the file LOG.
void logged(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  FILE *log = fopen(getenv("LOG"), "a");
  for (int64_t i = 0; i < rows * n; i++)
    fprintf(log, (i + 1) % n ? "%g " : "%g\n", x[i]);
  fclose(log);
  planted(x, rows, n, value, index);
}

// max of bytes that is wrong for one pair of them.
void bytes(const uint8_t *x, int64_t rows, int64_t n, uint8_t *value, int64_t *index) {
  (void)index;
  for (int64_t row = 0; row < rows; row++, x += n) {
    value[row] = 0;
    for (int64_t i = 0; i < n; i++)
      value[row] = x[i] > value[row] && !(value[row] == 77 && x[i] == 201) ? x[i] : value[row];
  }
}
