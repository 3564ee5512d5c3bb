// Ranks, axes and strides from seeds. Seed 0 is the plain choice; `takes` is NF_TAKES_*.
#ifndef NF_DRAW_LAYOUT_H
#define NF_DRAW_LAYOUT_H

#include "reference/view.h"

// A contiguous view with `rows` slices of `length` elements.
nf_view nf_draw_axes(uint32_t seed, unsigned takes, int64_t rows, int64_t length);
// Permutes, slices, reverses, broadcasts and misaligns a contiguous view.
void nf_draw_strides(uint32_t seed, unsigned takes, nf_view *view);

#endif
