// The lengths and views of the conformance suite.
#ifndef NF_SUITE_SHAPES_H
#define NF_SUITE_SHAPES_H

#include "reference/view.h"

// The lengths in ascending order, and 0 after the last. `has_every` gives each one up to 1,100.
int64_t nf_suite_length(int number, bool has_every, bool is_quick);

// Enumerates every set of axes up to rank 4, in each layout. Both functions are false past the end.
bool nf_axes_view(int number, nf_view *view);
// Enumerates every shape with dims of 0, 1 or 2 up to `most_rank`, with every set of axes.
bool nf_empty_view(int number, int most_rank, nf_view *view);

#endif
