// For test_prove.py: the right kernels, those with a fault that few inputs show, and those that the
// prover cannot follow.
#include "styles.cuh"
#include "target.cuh"

enum Fault { MAGIC_VALUE, LAST_BIT, THREE_PLACES, ONE_MERGE, READ_OUTSIDE, SQUARES, NONE };

template <Fault fault>
__global__ void faulty(const float *x, int n, float *value, int64_t *index) {
  x += blockIdx.x * n;
  float best = -INFINITY;
  int place = INT_MAX;
  for (int i = threadIdx.x; i < n; i += 32) {
    const bool is_dropped =
        (fault == MAGIC_VALUE && x[i] == 1234.5678F) ||
        (fault == LAST_BIT && i == 77 && __float_as_int(x[i]) == __float_as_int(best) + 1) ||
        (fault == THREE_PLACES && i == 90 && x[3] < x[41] && x[41] < x[i] && x[3] == best) ||
        (fault == SQUARES && x[i] * x[i] + 1 == 0.5F);
    if (fault == READ_OUTSIDE && x[i] == 1234.5678F)
      (void)*(const volatile float *)&x[gridDim.x * n];
    if (!is_dropped && shuffles::beats(x[i], i, best, place))
      best = x[i], place = i;
  }
  for (int distance = 1; distance < 32; distance *= 2) {
    const float theirs = __shfl_down_sync(~0U, best, distance);
    const int their_place = __shfl_down_sync(~0U, place, distance);
    const bool is_dropped = fault == ONE_MERGE && distance == 8 && theirs == 7.25F && best == 3.5F;
    if (!is_dropped && shuffles::beats(theirs, their_place, best, place))
      best = theirs, place = their_place;
  }
  if (threadIdx.x == 0)
    value[blockIdx.x] = best, index[blockIdx.x] = place;
}

template <Fault fault>
void launch(const float *x, int rows, int n, float *value, int64_t *index) {
  faulty<fault><<<rows, 32>>>(x, n, value, index);
}

// It takes new memory in each call, or only in the first.
template <bool leaks>
void allocates(const float *x, int rows, int n, float *value, int64_t *index) {
  static void *workspace;
  if (leaks || !workspace)
    cudaMalloc(&workspace, 4096);
  launch<NONE>(x, rows, n, value, index);
}

const nf_target targets[] = {TARGET(shuffles),
                             TARGET(shared_tree),
                             TARGET(vector_loads),
                             TARGET(packed_keys),
                             TARGET(two_launches),
                             TARGET(nan_flag),
                             TARGET(two_passes),
                             TARGET(stops_at_nan),
                             TARGET(warp_scan),
                             target<launch<MAGIC_VALUE>>("magic_value", "maxloc"),
                             target<launch<LAST_BIT>>("last_bit", "maxloc"),
                             target<launch<THREE_PLACES>>("three_places", "maxloc"),
                             target<launch<ONE_MERGE>>("one_merge", "maxloc"),
                             target<launch<READ_OUTSIDE>>("read_outside", "maxloc"),
                             target<launch<SQUARES>>("squares", "maxloc"),
                             target<allocates<true>>("leaks", "maxloc"),
                             target<allocates<false>>("keeps_a_workspace", "maxloc")};
NF_PLUGIN(targets)
