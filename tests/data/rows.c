// Row functions for maxloc: a right one, and one for each way of going wrong.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ROWS(name) void name(const float *x, int64_t rows, int64_t n, float *value, int64_t *index)

ROWS(right) {
  for (int64_t row = 0; row < rows; row++, x += n) {
    int64_t best = 0;
    for (int64_t i = 1; i < n && !isnan(x[best]); i++)
      if (!(x[i] <= x[best]))
        best = i;
    value[row] = x[best];
    index[row] = best;
  }
}

// Gives each row's result as if it ended after `length` elements.
static void cut(const float *x, int64_t rows, int64_t n, int64_t length, float *value,
                int64_t *index) {
  for (int64_t row = 0; row < rows; row++)
    right(x + row * n, 1, length, value + row, index + row);
}

ROWS(only_multiples_of_96) { cut(x, rows, n, n % 96 == 0 && n > 200 ? n - 1 : n, value, index); }
ROWS(only_past_70000) { cut(x, rows, n, n > 70000 ? 70000 : n, value, index); }
ROWS(only_past_a_million) { cut(x, rows, n, n > 1000000 ? n - 1 : n, value, index); }
ROWS(only_many_rows) { cut(x, rows, n, rows > 300 ? 1 : n, value, index); }
ROWS(only_large_totals) { cut(x, rows, n, rows * n > 20000 && n > 1 ? n - 1 : n, value, index); }
ROWS(many_rows_or_long) {
  cut(x, rows, n, rows > 2000 || n > 2000 ? (n + 1) / 2 : n, value, index);
}
ROWS(square_or_long) {
  cut(x, rows, n, (rows >= 64 && n >= 64) || n > 4096 ? (n + 1) / 2 : n, value, index);
}
ROWS(reads_past_the_end) { cut(x, rows, n, n == 7 ? 8 : n, value, index); }
ROWS(skips_an_output) { right(x, n == 7 ? rows - 1 : rows, n, value, index); }

ROWS(only_multiples_of_4) {
  if (n % 4 || n < 8 || n > 64 || rows < 2 || rows > 5 || (uintptr_t)x % 256)
    abort();
  cut(x, rows, n, n > 20 ? n - 1 : n, value, index);
}

ROWS(writes_outside) {
  right(x, rows, n, value, index);
  if (n == 7)
    value[rows] = 0;
}

ROWS(changes_the_input) {
  right(x, rows, n, value, index);
  if (n == 7)
    ((float *)x)[3] = 0.375F;
}

ROWS(crashes) {
  if (n == 7) {
    fputs("last words ```\033[31m\n", stderr);
    abort();
  }
  right(x, rows, n, value, index);
}

ROWS(exits) {
  if (n == 7)
    exit(0);
  right(x, rows, n, value, index);
}

ROWS(hangs) {
  for (volatile int64_t length = n; length == 7;)
    continue;
  right(x, rows, n, value, index);
}

ROWS(chatters) {
  puts("{\"not\": \"the JSON of nanfuzz\"}");
  fflush(stdout);
  right(x, rows, n, value, index);
}

// Wrong just after a call with rows of 5.
ROWS(remembers) {
  static int64_t last_n;
  cut(x, rows, n, last_n == 5 && n != 5 ? 1 : n, value, index);
  last_n = n;
}

ROWS(fails_one_call_in_50) {
  static unsigned calls;
  right(x, rows, n, value, index);
  if (++calls % 50 == 0)
    index[0] = -1;
}

// NaN is skipped on one call and returned on the next.
ROWS(wavers) {
  static unsigned calls;
  calls++;
  for (int64_t row = 0; row < rows; row++, x += n) {
    right(x, 1, n, value + row, index + row);
    for (int64_t i = 0; calls % 2 && i < n; i++)
      if (!isnan(x[i]) && !(x[i] <= value[row]))
        value[row] = x[index[row] = i];
  }
}

// Two faults that have nothing to do with each other, and give the same kind of failure.
ROWS(two_faults) {
  cut(x, rows, n, n > 3000 ? n - 1 : n, value, index);
  for (int64_t row = 0; row < rows; row++)
    if (value[row] == -INFINITY)
      value[row] = -1e30F;
}

int main(void) { return 0; }
