// The structure-aware mutator, and the pacing that gives each size of case its share of the time.
#ifndef NF_MUTATE_H
#define NF_MUTATE_H

#include "harness/generate/recipe.h"

enum { NF_SIZE_CLASSES = 7 };

typedef struct {
  int64_t row_weight; // a slice costs as much as this many elements
  bool takes_largest; // one job is enough for cases of hundreds of megabytes
  double spent[NF_SIZE_CLASSES];
  int64_t cases[NF_SIZE_CLASSES];
} nf_pace;

int64_t nf_pace_weight(const nf_pace *pace, const nf_spec *spec);
// `cost` is in any unit, the same for every case.
void nf_pace_charge(nf_pace *pace, const nf_spec *spec, double cost);

// Changes a part of the recipe, or replaces it.
void nf_mutate(nf_recipe *recipe, const nf_limits *limits, const nf_pace *pace, nf_rng *rng);
// Takes the values, or the layout, from another.
void nf_cross(nf_recipe *recipe, const nf_recipe *other, nf_rng *rng);

#endif
