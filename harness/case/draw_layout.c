#include "harness/case/draw_layout.h"

#include "harness/base/util.h"
#include "harness/case/limits.h"

#include <string.h>

static void shuffle(nf_rng *rng, int *order, int count) {
  for (int i = count - 1; i > 0; i--) {
    int j = (int)nf_below(rng, i + 1), held = order[i];
    order[i] = order[j];
    order[j] = held;
  }
}

enum { PRIMES_BELOW = 128 }; // what is left after these counts as one factor

static int count_factors(int64_t n) {
  int count = 0;
  for (int64_t prime = 2; n > 1 && prime < PRIMES_BELOW; prime++)
    for (; n % prime == 0; n /= prime)
      count++;
  return count + (n != 1);
}

// Splits n over the given dims, which start at 1. `round_robin` hands out its prime factors round
// robin, which leaves the fewest dims at 1.
static void factor(nf_rng *rng, int64_t n, int64_t *shape, const int *dims, int count,
                   bool round_robin) {
  if (count == 0)
    return;
  for (int tries = 0; n == 0 && tries < count; tries++)
    shape[dims[tries]] = 1 + nf_below(rng, 3);

  int next = 0;
  if (n > 0 && !round_robin && nf_one_in(rng, 2)) { // one dim gets whole vectors, if there are any
    const int64_t vector = nf_min(n & -n, 16);
    shape[dims[nf_below(rng, count)]] = vector;
    n /= vector;
  }
  for (int64_t prime = 2; n > 1 && prime < PRIMES_BELOW; prime++)
    for (; n % prime == 0; n /= prime)
      shape[dims[round_robin ? next++ % count : nf_below(rng, count)]] *= prime;
  shape[dims[round_robin ? next % count : nf_below(rng, count)]] *= n;
}

nf_view nf_draw_axes(uint32_t seed, unsigned takes, int64_t rows, int64_t length) {
  nf_rng rng = {seed};
  if (takes & NF_TAKES_ALL_AXES && rows == 1 && seed % 4 == 1) {
    nf_view whole = {2 + (int)nf_below_log(&rng, 3), .shape = {1, 1, 1, 1}};
    factor(&rng, length, whole.shape, (const int[]){0, 1, 2, 3}, whole.rank, nf_one_in(&rng, 2));
    memset(whole.shape + whole.rank, 0, (size_t)(NF_MAX_RANK - whole.rank) * sizeof *whole.shape);
    whole.axes = (1U << whole.rank) - 1;
    nf_view_make_contiguous(&whole);
    return whole;
  }
  if (seed == 0 || !(takes & NF_TAKES_ANY_AXIS))
    return nf_view_of_rows(rows, length);
  int kept = (rows != 1) + (int)nf_below_log(&rng, 4), reduced = 1;
  if (takes & NF_TAKES_AXIS_SETS)
    reduced = (length != 1) + (int)nf_below_log(&rng, 4);
  else if (nf_one_in(&rng, 8))
    kept += 3;
  // Kernels drop dims of 1, so the highest rank that they can see has one axis per prime factor.
  const bool round_robin = nf_one_in(&rng, 4);
  if (round_robin && takes & NF_TAKES_AXIS_SETS && nf_one_in(&rng, 2)) {
    reduced = (int)nf_min(count_factors(length), NF_MAX_RANK - (rows != 1));
    kept = (int)nf_min(count_factors(rows), NF_MAX_RANK - reduced);
  } else if (round_robin) {
    kept = (int)nf_min(count_factors(rows), NF_MAX_RANK - 1);
    reduced = (int)nf_min(reduced, NF_MAX_RANK - kept);
  }
  nf_view view = {.rank = kept + reduced};
  int order[NF_MAX_RANK] = {0};
  for (int d = 0; d < view.rank; d++) {
    order[d] = d;
    view.shape[d] = 1;
  }
  shuffle(&rng, order, view.rank);
  for (int k = 0; k < reduced; k++)
    view.axes |= 1U << order[k];
  factor(&rng, length, view.shape, order, reduced, round_robin);
  factor(&rng, rows, view.shape, order + reduced, kept, round_robin);
  nf_view_make_contiguous(&view);
  return view;
}

void nf_draw_strides(uint32_t seed, unsigned takes, nf_view *view) {
  if (seed == 0)
    return;
  nf_rng rng = {seed};
  bool permute = (takes & NF_TAKES_STRIDES) && nf_one_in(&rng, 2);
  bool slice = (takes & NF_TAKES_STRIDES) && nf_one_in(&rng, 2);
  bool reverse = (takes & NF_TAKES_REVERSED) && nf_one_in(&rng, 3);
  bool broadcast = (takes & NF_TAKES_BROADCAST) && nf_one_in(&rng, 5);
  if ((takes & NF_TAKES_UNALIGNED) && nf_one_in(&rng, 2))
    view->offset = 1 + nf_below_log(&rng, 64);
  // A vectorized path must check the alignment of every stride. So each but the innermost is padded
  // to whole vectors, and then at most one is misaligned.
  const bool pitched = (takes & NF_TAKES_STRIDES) && nf_one_in(&rng, 3);
  const int64_t misses = pitched ? nf_below(&rng, view->rank + 1) : 0;
  if (pitched) {
    slice = broadcast = false;
    view->offset = misses == view->rank ? view->offset : 0;
  }

  int order[NF_MAX_RANK] = {0};
  for (int d = 0; d < view->rank; d++)
    order[d] = view->rank - 1 - d;
  if (permute)
    shuffle(&rng, order, view->rank);
  int64_t stride = 1;
  for (int k = 0; k < view->rank; k++) {
    int d = order[k];
    if (broadcast && nf_one_in(&rng, 2)) {
      view->strides[d] = 0;
      continue;
    }
    if (slice && nf_one_in(&rng, 2)) // a step, a few spare elements, or padding to a pitch
      stride = nf_one_in(&rng, 3)   ? stride * (2 + nf_below_log(&rng, 4))
               : nf_one_in(&rng, 2) ? stride + 1 + nf_below_log(&rng, 8)
                                    : nf_round_up(stride, (int64_t)2 << nf_below(&rng, 6));
    if (pitched && stride > 1)
      stride = nf_round_up(stride, 16) + (k == misses ? (int64_t)1 << nf_below(&rng, 4) : 0);
    view->strides[d] = reverse && nf_one_in(&rng, 2) ? -stride : stride;
    stride *= nf_max(view->shape[d], 1);
  }
}
