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

static int64_t figure_position(nf_placing placing, int64_t length, int64_t slice) {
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
nf_dots nf_figure_dots(const nf_figures *f, const nf_canvas *c, int64_t row) {
  static const int64_t distances[] = {1, 32, 4, 256, 2, 64, 2048, 16, 128, 1024, 16384};
  const int64_t slice = (f->first + row) % f->count, turn = slice + f->turn, length = c->length;
  if (f->placing == NF_OF_EVERY_VALUE)
    return (nf_dots){(nf_bits)turn >> 8 * c->format->size, (nf_bits)turn & nf_all_bits(c->format),
                     0, 1, -1};
  const nf_figure *figure = &f->figures[turn % NF_FIGURE_COUNT];
  nf_dots d = {figure->background, figure->planted, figure->partner,
               figure_position(f->placing, length, slice), -1};
  if (figure->has_partner && length > 1) {
    const int64_t gap = f->placing == NF_AT_EVERY_PAIR
                            ? slice / length
                            : (distances[turn % NF_COUNT(distances)] - 1) % (length - 1);
    d.partner_at = (d.planted_at + 1 + gap) % length;
  }
  return d;
}

void nf_figure_brush(const nf_figures *f, const nf_canvas *c, int64_t row, nf_brush *b) {
  const nf_dots d = nf_figure_dots(f, c, row);
  b->texture = NF_ONE_VALUE;
  b->stroke_count = 0;
  b->few[0] = d.background;
  if (d.partner_at >= 0)
    nf_brush_dot(b, d.partner_at, d.partner);
  nf_brush_dot(b, d.planted_at, d.planted);
}
