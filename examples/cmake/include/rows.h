// Operations on each of `rows` contiguous rows of `n` floats. A NaN beats every number.
#ifndef ROWS_H
#define ROWS_H

#include <stdint.h>

void rows_argmax(const float *x, int64_t rows, int64_t n, int64_t *out);
void rows_cummax(const float *x, int64_t rows, int64_t n, float *out);

#endif
