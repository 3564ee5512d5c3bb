// The least element of each row and its index, skipping NaN. A group of 32 takes a row.
//
// It has the fault that ArrayFire had (https://github.com/arrayfire/arrayfire/issues/3505): a NaN
// is read as +inf, an item with no element holds +inf too, and the later index wins a tie. -DFIXED
// mends it.
#define ITEMS 32

#ifdef FIXED
// A NaN stays one and loses to any number. An item with no element loses to everything.
float element(float x) { return x; }
int first_index(int item) { return -1; }
bool beats(float a, int i, float b, int j) {
  return i >= 0 && (j < 0 || a < b || (isnan(b) && !isnan(a)) || (a == b && i > j));
}
#else
float element(float x) { return isnan(x) ? INFINITY : x; }
int first_index(int item) { return item; }
bool beats(float a, int i, float b, int j) { return a < b || (a == b && i > j); }
#endif

__kernel void argmin(__global const float *x, int n, __global float *value, __global int *index) {
  __local float values[ITEMS];
  __local int indices[ITEMS];
  const int item = get_local_id(0);
  const size_t row = get_group_id(0);
  values[item] = INFINITY;
  indices[item] = first_index(item);
  for (int i = item; i < n; i += ITEMS) {
    const float next = element(x[row * n + i]);
    if (beats(next, i, values[item], indices[item])) {
      values[item] = next;
      indices[item] = i;
    }
  }
  for (int distance = ITEMS / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int other = item + distance;
    if (item < distance && beats(values[other], indices[other], values[item], indices[item])) {
      values[item] = values[other];
      indices[item] = indices[other];
    }
  }
  if (item == 0) {
    value[row] = values[0];
    index[row] = indices[0];
  }
}
