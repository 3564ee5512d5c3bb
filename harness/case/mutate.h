// The structure-aware mutator.
#ifndef NF_MUTATE_H
#define NF_MUTATE_H

#include "harness/case/draw_sizes.h"

// Changes a part of the recipe, or replaces it.
void nf_mutate(nf_recipe *recipe, const nf_limits *limits, const nf_pace *pace, nf_rng *rng);
// Draws new values, and keeps the op, the dtype and the shape.
void nf_mutate_values(nf_recipe *recipe, nf_rng *rng);
// Copies the values, or the layout, from another recipe.
void nf_crossover(nf_recipe *recipe, const nf_recipe *other, nf_rng *rng);

#endif
