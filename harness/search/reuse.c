#include "harness/search/reuse.h"

#include "harness/base/util.h"

enum { LEAST_TRUST = -8, MOST_TRUST = 16 };
static const double decay = 0.99;

static void adjust_trust(nf_reuse *r, int change) {
  r->trust = (int)nf_max(nf_min(r->trust + change, MOST_TRUST), LEAST_TRUST);
}

bool nf_reuse_begins(nf_reuse *r, uint64_t shape, double seconds, double usual_seconds) {
  uint64_t *slot = &r->shapes[shape % NF_COUNT(r->shapes)];
  const bool is_new = *slot != shape, is_slow = seconds > usual_seconds;
  *slot = shape;
  r->share *= decay;
  r->first = seconds;
  r->spent = 0;
  r->count = 0;
  if (is_slow && !is_new)
    adjust_trust(r, -4);
  // Even with negative trust, a few shapes are still tried.
  return is_slow && is_new && (r->trust >= 0 || (shape >> 32) % (1U << -r->trust / 2) == 0);
}

// A shape is kept for twice as long as it took to compile, as far as the guess is trusted.
bool nf_reuse_goes_on(nf_reuse *r, double seconds) {
  r->share = r->share * decay + 1 - decay;
  r->spent += seconds;
  const bool is_refuted = seconds >= r->first / 4;
  const bool is_done = r->spent >= 2 * r->first || ++r->count >= 1 << nf_max(r->trust + 2, 0);
  if (is_refuted || is_done)
    adjust_trust(r, is_refuted ? -4 : 1);
  return !is_refuted && !is_done;
}
