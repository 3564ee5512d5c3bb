// The lengths and views of the conformance suite.
#ifndef NF_SUITE_SHAPES_H
#define NF_SUITE_SHAPES_H

#include "reference/view.h"

// Ascending, and 0 after the last. `has_every` gives each length up to 1,100.
int64_t nf_suite_length(int number, bool has_every, bool is_quick);

// Every set of axes up to rank 4, in each layout. These are false after the last.
bool nf_axes_view(int number, nf_view *view);
// Every shape of dims 0, 1 and 2 up to a rank, with every set of axes.
bool nf_empty_view(int number, int most_rank, nf_view *view);

#endif
