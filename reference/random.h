// Seeded random numbers.
#ifndef NF_RANDOM_H
#define NF_RANDOM_H

#include "reference/sizes.h"

// SplitMix64: any seed is a good state.
typedef struct {
  uint64_t state;
} nf_rng;

static inline uint64_t nf_random(nf_rng *rng) {
  uint64_t z = rng->state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}
// In [0, n), for n > 0.
static inline int64_t nf_below(nf_rng *rng, int64_t n) {
  return (int64_t)(((unsigned __int128)nf_random(rng) * (uint64_t)n) >> 64);
}
static inline bool nf_one_in(nf_rng *rng, int n) { return nf_below(rng, n) == 0; }
// In [0, n), with each bit width about as likely as another.
static inline int64_t nf_below_log(nf_rng *rng, int64_t n) {
  int width = (int)nf_below(rng, nf_bit_width(n - 1) + 1);
  int64_t least = width ? (int64_t)1 << (width - 1) : 0;
  return least + nf_below(rng, nf_min(n - least, nf_max(least, 1)));
}

// A size that a kernel might work in: a vector, warp, block or tile, up to about `most`.
int64_t nf_draw_tile(nf_rng *rng, int64_t most);
// One of those, or one more or less; from 1 to `most`.
int64_t nf_draw_near_tile(nf_rng *rng, int64_t most);
// An index into `weights`, by weight.
int nf_draw_weighted(nf_rng *rng, const uint8_t *weights, int count);

#endif
