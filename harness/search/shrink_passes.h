// The minimizer's passes. Each proposes simpler inputs to nf_shrink_try.
#ifndef NF_SHRINK_PASSES_H
#define NF_SHRINK_PASSES_H

#include "harness/search/shrink.h"

// shrink_params.c
void nf_shrink_params(nf_shrink *s);

// shrink_values.c
void nf_shrink_to_essentials(nf_shrink *s);
void nf_shrink_values(nf_shrink *s);
void nf_shrink_positions(nf_shrink *s);
void nf_find_plain_form(nf_shrink *s);

// shrink_layout.c
void nf_shrink_layout(nf_shrink *s);
// The view with one dim changed, and strides that keep their order, signs and gaps.
nf_view nf_view_resized(const nf_view *view, int axis, int64_t size);

// shrink_sizes.c. `every_length` adds the slow search.
void nf_shrink_to_window(nf_shrink *s);
void nf_shrink_to_one_slice(nf_shrink *s);
// The current input with one dim cut, at its end or at its start.
nf_input nf_shrink_cut(const nf_shrink *s, int axis, int64_t size, bool keeps_head);
void nf_shrink_sizes(nf_shrink *s, bool every_length);
void nf_find_boundary(nf_shrink *s);
bool nf_depends_on_total(nf_shrink *s);

#endif
