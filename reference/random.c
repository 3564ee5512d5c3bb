#include "reference/random.h"

int nf_draw_weighted(nf_rng *rng, const uint8_t *weights, int count) {
  int total = 0, which = 0;
  for (int i = 0; i < count; i++)
    total += weights[i];
  for (int64_t left = nf_below(rng, nf_max(total, 1)); which < count - 1; which++)
    if ((left -= weights[which]) < 0)
      break;
  return which;
}

int64_t nf_draw_tile(nf_rng *rng, int64_t most) {
  int64_t tile = (int64_t)1 << nf_below(rng, nf_bit_width(nf_max(most, 1)));
  switch (nf_below(rng, 8)) {
  case 0:
  case 1:
  case 3: { // threads times an odd count of items each
    int64_t items = 3 + 2 * nf_below_log(rng, nf_one_in(rng, 2) ? 2 : 15);
    return nf_max(tile >> (nf_bit_width(items) - 1), 1) * items;
  }
  case 2: { // a round number
    int64_t unit = 1;
    while (unit * 10 <= tile)
      unit *= 10;
    return unit * (nf_one_in(rng, 2) ? 1 : 1 + nf_below(rng, 9));
  }
  default:
    return tile;
  }
}

int64_t nf_draw_near_tile(nf_rng *rng, int64_t most) {
  const int64_t n = nf_draw_tile(rng, most) + (nf_one_in(rng, 2) ? 0 : 2 * nf_below(rng, 2) - 1);
  return nf_max(nf_min(n, most), 1);
}
