#include "harness/search/avoid.h"

#include "harness/base/util.h"
#include "harness/case/limits.h"
#include "reference/values.h"

#include <string.h>

static const double most_lost = 0.25; // of the time
enum { MOST_IN_A_ROW = 2000, FEW = 3 };

bool nf_avoids(nf_avoidance *a, const nf_spec *spec, const void *slices, double busy) {
  a->has_features = a->lost > 0;
  if (!a->has_features)
    return false;
  const int64_t length = nf_view_length(&spec->view), count = nf_view_count(&spec->view);
  const unsigned classes =
      nf_first_part(spec) ? 0 : nf_classes(nf_spec_format(spec), slices, nf_min(count, 1 << 16));
  const uint8_t features[NF_FEATURES] = {spec->op,
                                         spec->dtype,
                                         nf_bit_width(length),
                                         nf_bit_width(nf_view_slices(&spec->view)),
                                         length % 32,
                                         nf_view_needs(&spec->view),
                                         classes,
                                         classes & NF_HOLDS_NAN};
  memcpy(a->features, features, sizeof features);
  // A feature is to blame if most cases with it were fatal. One that nearly all cases have may only
  // look guilty, so a case still runs if another of its features has never been fatal.
  double worst = 0, best = 1;
  for (int i = 0; i < NF_FEATURES; i++) {
    const uint32_t runs = a->seen[i][features[i]].runs, fatal = a->seen[i][features[i]].fatal;
    const double rate = runs >= FEW ? (double)fatal / runs : 0;
    worst = rate > worst ? rate : worst;
    best = rate < best ? rate : best;
  }
  const bool avoids = a->lost > most_lost * busy && worst > 0.5 && (best > 0 || worst > 0.99) &&
                      a->in_a_row < MOST_IN_A_ROW;
  a->in_a_row = avoids ? a->in_a_row + 1 : 0;
  return avoids;
}

void nf_avoidance_note(nf_avoidance *a, bool was_fatal, double seconds) {
  a->lost += was_fatal ? seconds : 0;
  for (int i = 0; a->has_features && i < NF_FEATURES; i++) {
    uint32_t *runs = &a->seen[i][a->features[i]].runs, *fatal = &a->seen[i][a->features[i]].fatal;
    *fatal += was_fatal;
    if (++*runs > 1000)
      *runs /= 2, *fatal /= 2;
  }
}
