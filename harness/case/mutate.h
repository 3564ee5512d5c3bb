// The structure-aware mutator.
#ifndef NF_MUTATE_H
#define NF_MUTATE_H

#include "harness/case/draw_sizes.h"

// Changes a part of the recipe, or replaces it.
void nf_mutate(nf_recipe *recipe, const nf_limits *limits, const nf_pace *pace, nf_rng *rng);
// New values for the same call.
void nf_mutate_values(nf_recipe *recipe, nf_rng *rng);
// Takes the values, or the layout, from another.
void nf_cross(nf_recipe *recipe, const nf_recipe *other, nf_rng *rng);

#endif
