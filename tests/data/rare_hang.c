// max that hangs for one row alone: when it first meets it, and then in one call of 20. The row is
// kept in a file of the current folder.
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool hangs(const float *x, size_t n) {
  static int calls, meetings;
  char kept[256];
  FILE *file = fopen("row", "r");
  if (file) {
    const bool is_same = fread(kept, 1, sizeof kept, file) == n * sizeof *x &&
                         memcmp(kept, (const char *)x, n * sizeof *x) == 0;
    fclose(file);
    return is_same && ++meetings % 20 == 0;
  }
  if (++calls < 2000 || !(x[0] < x[1] && x[1] > x[2] && x[2] > x[3]) || !(file = fopen("row", "w")))
    return false;
  fwrite(x, sizeof *x, n, file);
  fclose(file);
  return true;
}

void rare_hang(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  (void)rows, (void)index;
  if (hangs(x, (size_t)n))
    pause();
  *value = x[0];
  for (int64_t i = 1; i < n; i++)
    *value = isnan(x[i]) || x[i] > *value ? x[i] : *value;
}
