// Size classes, and the shapes drawn in each.
#ifndef NF_SIZES_H
#define NF_SIZES_H

#include "harness/generate/mutate.h"

int nf_size_class(const nf_pace *pace, const nf_spec *spec);
// The class that is furthest behind its share, among those that can be afforded by now.
int nf_class_due(const nf_pace *pace, const nf_limits *limits);
// Sets the recipe's length and rows. Its dtype must be chosen.
void nf_draw_shape(nf_recipe *recipe, int size_class, const nf_limits *limits, const nf_pace *pace,
                   nf_rng *rng);

#endif
