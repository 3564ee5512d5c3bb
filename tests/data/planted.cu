// maxloc, with a warp for each row. In rows of `length`, element `at` is never looked at; or with
// `other`, it wins a tie with that one.
#include <cstdint>

__device__ bool beats(float a, int i, float b, int k) {
  return k < 0 || (i >= 0 && (a != a ? b == b || i < k : a > b || (a == b && i < k)));
}

__global__ void planted(const float *x, int n, float *value, int64_t *index, int length, int at,
                        int other) {
  x += int64_t(blockIdx.x) * n;
  at = n == length ? at : -1;
  float best = 0;
  int place = -1;
  for (int i = int(threadIdx.x); i < n; i += 32) {
    if ((i != at || other >= 0) && beats(x[i], i, best, place)) {
      best = x[i];
      place = i;
    }
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    const float theirs = __shfl_xor_sync(~0U, best, distance);
    const int their_place = __shfl_xor_sync(~0U, place, distance);
    if (beats(theirs, their_place, best, place)) {
      best = theirs;
      place = their_place;
    }
  }
  if (threadIdx.x == 0) {
    value[blockIdx.x] = best;
    index[blockIdx.x] = at >= 0 && place == other && x[at] == best ? at : place;
  }
}

template <int LENGTH, int AT, int OTHER>
void launch(const float *x, int64_t rows, int64_t n, float *value, int64_t *index) {
  planted<<<unsigned(rows), 32>>>(x, int(n), value, index, LENGTH, AT, OTHER);
}
