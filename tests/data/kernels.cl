// Right kernels that between them take every kind of argument.
#include "larger.h"

typedef NANFUZZ_T element;
typedef struct {
  long n;
  int step;
} shape;

kernel void parts(global const element *x, shape s, local element *held, global element *out) {
  const int item = get_local_id(0), parts = get_num_groups(0);
  global const element *row = x + get_group_id(1) * s.n;
  element best = row[0];
  for (long i = get_global_id(0); i < s.n; i += s.step)
    best = larger(best, row[i]);
  held[item] = best;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 1; item == 0 && i < ITEMS; i++)
    best = larger(best, held[i]);
  if (item == 0)
    out[get_group_id(1) * parts + get_group_id(0)] = best;
}

kernel void row_max(global const element *x, uint n, global element *out) {
  const size_t row = get_global_id(0);
  element best = x[row * n];
  for (uint i = 1; i < n; i++)
    best = larger(best, x[row * n + i]);
  out[row] = best;
}

kernel void clamped(global const float *x, float lo, float hi, global float *out) {
  const float v = x[get_global_id(0)];
  out[get_global_id(0)] = v < lo ? lo : v > hi ? hi : v;
}

kernel void segments(global const float *x, global const int *offsets, global float *out) {
  const size_t s = get_global_id(0);
  float best = -INFINITY;
  for (int i = offsets[s]; i < offsets[s + 1]; i++)
    best = larger(best, x[i]);
  out[s] = best;
}

kernel void max_of_three(global const float *a, global const float *b, global const float *c,
                         long n, global float *out) {
  float best = a[0];
  for (long i = 0; i + 2 < n; i++)
    best = larger(larger(best, a[i]), larger(b[i], c[i]));
  *out = best;
}
