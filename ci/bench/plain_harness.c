// The baseline: the libFuzzer harness that one would write by hand. The first byte is the number
// of rows, and the rest are floats. It is compiled with -DFAULT=name, and sees its coverage.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef FAULT
#define FAULT right
#endif

typedef void row_function(const float *, int64_t, int64_t, float *, int64_t *);
row_function right, FAULT; // NOLINT(readability-redundant-declaration)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const int64_t rows = size ? 1 + data[0] % 8 : 1, n = size ? (int64_t)(size - 1) / 4 / rows : 0;
  float *x = n ? malloc((size_t)(rows * n) * sizeof *x) : NULL, values[2][8];
  int64_t indices[2][8];
  if (!x)
    return 0;
  memcpy(x, data + 1, (size_t)(rows * n) * sizeof *x);
  right(x, rows, n, values[0], indices[0]);
  FAULT(x, rows, n, values[1], indices[1]);
  for (int64_t row = 0; row < rows; row++)
    if (indices[0][row] != indices[1][row] ||
        (values[0][row] != values[1][row] && !(isnan(values[0][row]) && isnan(values[1][row]))))
      abort();
  free(x);
  return 0;
}
