#include "harness/execute/race_sample.h"

#include "harness/base/util.h"

// Small sizes start with their first call.
bool nf_is_sampled_for_races(nf_race_sample *sample, const nf_spec *spec) {
  enum { SMALL = 8192, SMALL_SHARE = 10, LARGE_SHARE = 32, PER_CALL = 256 };
  const int64_t work = nf_view_count(&spec->view) + PER_CALL;
  uint8_t *calls = &sample->calls_by_size[nf_bit_width(work) / 2];
  const bool is_small = work < SMALL;
  *calls = (uint8_t)((*calls + 1) % (is_small ? SMALL_SHARE : LARGE_SHARE));
  return *calls == is_small;
}

// A store that changes nothing is no race, so a call on few values may hide one.
bool nf_note_for_races(nf_race_sample *sample, const nf_spec *spec, const nf_reply *reply) {
  const int first_calls = nf_view_count(&spec->view) < 256 ? 2 : 1;
  uint8_t is_new = 0;
  for (int i = 0; i < NF_EDGE_BYTES; i++) {
    is_new |= reply->edges[i] & ~sample->edges[i];
    sample->edges[i] |= reply->edges[i];
  }
  __typeof__(*sample->shapes) *shape = &sample->shapes[reply->launches % NF_SAMPLED_SHAPES];
  if (shape->launches != reply->launches)
    *shape = (__typeof__(*shape)){reply->launches};
  const bool is_early = reply->launches && shape->calls < first_calls;
  shape->calls += is_early;
  return is_new || is_early;
}
