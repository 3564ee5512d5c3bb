// CUDA refuses a grid of more than 65,535 blocks along y or z. A GPU's search soon reaches such a
// size, but the CPU runner's seldom can, though a refused launch takes no time. So two small calls
// show whether a named size makes the grid taller, and then a third is made at which it is too
// tall.
#ifndef NF_TALL_GRIDS_H
#define NF_TALL_GRIDS_H

#include "harness/case/recipe.h"

typedef struct {
  int param, step;
  int64_t sizes[2], heights[2];
} nf_tall_grids;

// The next call, or false after the last. `height` is that of the tallest grid in the one before.
bool nf_next_tall_grid(nf_tall_grids *search, const nf_limits *limits, int64_t height,
                       nf_recipe *recipe);

#endif
