#include "harness/case/suite_slices.h"

enum { ENDS = 8 };

static bool has_every_position(nf_placing placing, int64_t length) {
  return placing == NF_AT_EVERY_POSITION ||
         length <= (placing == NF_AT_EDGES ? NF_SHORT_SLICE : NF_SHORTER_SLICE);
}

// The edges are four positions at each end, and the two about each power of two from 32 on.
int64_t nf_place_count(nf_placing placing, int64_t length) {
  return placing == NF_AT_EVERY_PAIR           ? length * (length - 1) / 2
         : has_every_position(placing, length) ? length
                                               : ENDS + 2 * (nf_bit_width(length - 1) - 5);
}

static int64_t suite_slice_position(nf_placing placing, int64_t length, int64_t slice) {
  if (placing == NF_BACK_BY_HALVES || placing == NF_BACK_BY_SEVENS)
    return length - 1 - (placing == NF_BACK_BY_HALVES ? slice / 2 : slice * 7) % length;
  if (placing == NF_AT_EVERY_PAIR)
    return slice % length;
  const int64_t which = slice % nf_place_count(placing, length);
  if (has_every_position(placing, length) || which < ENDS / 2)
    return which;
  return which < ENDS ? length - ENDS + which : ((int64_t)32 << (which - ENDS) / 2) - 1 + which % 2;
}

// The partner lies in the next lane, vector, warp, block or tile, and wraps around the end. For
// every pair, it goes round at each distance up to half of the length.
nf_planted_values nf_suite_slice_values(const nf_suite_slices *f, const nf_slice_type *c,
                                        int64_t row) {
  static const int64_t distances[] = {1, 32, 4, 256, 2, 64, 2048, 16, 128, 1024, 16384};
  const int64_t slice = (f->first + row) % f->count, turn = slice + f->turn, length = c->length;
  if (f->placing == NF_OF_EVERY_VALUE)
    return (nf_planted_values){(nf_bits)turn >> 8 * c->format->size,
                               (nf_bits)turn & nf_all_bits(c->format), 0, 1, -1};
  const nf_suite_slice *suite_slice = &f->suite_slices[turn % NF_SUITE_SLICE_COUNT];
  nf_planted_values d = {suite_slice->background, suite_slice->planted, suite_slice->partner,
                         suite_slice_position(f->placing, length, slice), -1};
  if (suite_slice->has_partner && length > 1) {
    const int64_t gap = f->placing == NF_AT_EVERY_PAIR
                            ? slice / length
                            : (distances[turn % NF_COUNT(distances)] - 1) % (length - 1);
    d.partner_at = (d.planted_at + 1 + gap) % length;
  }
  return d;
}

void nf_suite_slice_rule(const nf_suite_slices *f, const nf_slice_type *c, int64_t row,
                         nf_slice_rule *b) {
  const nf_planted_values d = nf_suite_slice_values(f, c, row);
  b->fill_kind = NF_ONE_VALUE;
  b->overlay_count = 0;
  b->few[0] = d.background;
  if (d.partner_at >= 0)
    nf_slice_rule_set(b, d.partner_at, d.partner);
  nf_slice_rule_set(b, d.planted_at, d.planted);
}
