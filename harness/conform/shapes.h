// The lengths, positions and views of the conformance suite.
#ifndef NF_SHAPES_H
#define NF_SHAPES_H

#include "reference/view.h"

// Ascending, and 0 after the last. `has_every` gives each length up to 1,100.
int64_t nf_suite_length(int number, bool has_every, bool is_quick);
// Every position of a short slice, and the edges of a longer one.
int64_t nf_position_count(int64_t length, bool is_quick);
int64_t nf_position(int64_t length, int64_t which, bool is_quick);

// Every set of axes up to rank 4, in each layout. These are false after the last.
bool nf_axes_view(int number, nf_view *view);
// Every shape of dims 0, 1 and 2 up to a rank, with every set of axes.
bool nf_empty_view(int number, int most_rank, nf_view *view);

#endif
