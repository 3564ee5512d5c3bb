#include "harness/case/suite_slices.h"

enum { ENDS = 8 };

static bool has_every_position(nf_placing placing, int64_t length) {
  return placing == NF_AT_EVERY_POSITION ||
         length <= (placing == NF_AT_EDGES ? NF_SHORT_SLICE : NF_SHORTER_SLICE);
}

// The edges are four positions at each end, and the two around each power of two from 32 on.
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

// The partner lies in the next lane, vector, warp, block or tile, and wraps around the end. With
// NF_AT_EVERY_PAIR, the pair goes round the slice once for each distance up to half the length.
nf_planted_values nf_suite_slice_values(const nf_suite_slices *slices, const nf_slice_type *type,
                                        int64_t row) {
  static const int64_t distances[] = {1, 32, 4, 256, 2, 64, 2048, 16, 128, 1024, 16384};
  const int64_t slice = (slices->first + row) % slices->count, turn = slice + slices->turn,
                length = type->length;
  if (slices->placing == NF_OF_EVERY_VALUE)
    return (nf_planted_values){(nf_bits)turn >> 8 * type->format->size,
                               (nf_bits)turn & nf_all_bits(type->format), 0, 1, -1};
  const nf_suite_slice *own = &slices->suite_slices[turn % NF_SUITE_SLICE_COUNT];
  nf_planted_values values = {own->background, own->planted, own->partner,
                              suite_slice_position(slices->placing, length, slice), -1};
  if (own->has_partner && length > 1) {
    const int64_t gap = slices->placing == NF_AT_EVERY_PAIR
                            ? slice / length
                            : (distances[turn % NF_COUNT(distances)] - 1) % (length - 1);
    values.partner_at = (values.planted_at + 1 + gap) % length;
  }
  return values;
}

void nf_suite_slice_rule(const nf_suite_slices *slices, const nf_slice_type *type, int64_t row,
                         nf_slice_rule *rule) {
  const nf_planted_values values = nf_suite_slice_values(slices, type, row);
  rule->fill_kind = NF_ONE_VALUE;
  rule->overlay_count = 0;
  rule->few[0] = values.background;
  if (values.partner_at >= 0)
    nf_slice_rule_set(rule, values.partner_at, values.partner);
  nf_slice_rule_set(rule, values.planted_at, values.planted);
}
