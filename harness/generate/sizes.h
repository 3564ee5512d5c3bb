// Size classes, and the shapes drawn in each.
#ifndef NF_SIZES_H
#define NF_SIZES_H

#include "harness/generate/mutate.h"

int nf_size_class(const nf_pace *pace, const nf_spec *spec);
bool nf_class_is_large(int size_class);
// A class that is behind its share of the time so far, by enough to pay for a case.
int nf_class_due(const nf_pace *pace, const nf_limits *limits, nf_rng *rng);
// Sets the recipe's length and rows. Its dtype must be chosen.
void nf_draw_shape(nf_recipe *recipe, int size_class, const nf_limits *limits, const nf_pace *pace,
                   nf_rng *rng);

#endif
