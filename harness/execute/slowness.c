#include "harness/execute/slowness.h"

#include <math.h>

// Twice the size may take up to this many times as long.
enum { GROWTH = 16, NEVER_SLOW = 256, MOST_STEPS = 64 };

// Halves the number of slices, or if it cannot, their length. False if it can do neither.
static bool halve(nf_spec *spec, const nf_limits *limits) {
  for (unsigned reduced = 0; reduced < 2; reduced++) {
    for (int d = 0; d < spec->view.rank; d++) {
      nf_spec half = *spec;
      const int64_t size = spec->view.shape[d],
                    whole = reduced ? nf_view_length(&spec->view) : nf_view_slices(&spec->view);
      if ((spec->view.axes >> d & 1) != reduced || size < 2)
        continue;
      half.view.shape[d] = size == whole
                               ? nf_range_clamp(reduced ? limits->length : limits->rows, size / 2)
                               : size / 2;
      nf_view_make_contiguous(&half.view);
      nf_spec_fit(&half);
      if (half.view.shape[d] < size && !nf_limits_refusal(limits, &half)) {
        *spec = half;
        return true;
      }
    }
  }
  return false;
}

bool nf_is_only_slow(const nf_spec *spec, const nf_limits *limits, double limit,
                     nf_block_timer *timer, void *context) {
  nf_spec steps[MOST_STEPS], next = *spec;
  int count = 0;
  while (count < MOST_STEPS && nf_view_count(&next.view) > NEVER_SLOW && halve(&next, limits))
    steps[count++] = next;
  double seconds = 0;
  while (count-- > 0 && seconds >= 0 && seconds <= limit / GROWTH)
    seconds = timer(context, &steps[count], fmax(limit / GROWTH, 2 * GROWTH * seconds));
  return seconds > limit / GROWTH;
}
