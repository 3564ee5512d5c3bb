// The structure-aware mutator, and the pacing that gives each size of case its share of the time.
#ifndef NF_MUTATE_H
#define NF_MUTATE_H

#include "harness/generate/recipe.h"

enum { NF_SIZE_CLASSES = 10, NF_MOST_THRESHOLDS = 512 };

// On the CPU runner a slice often takes a block of fibers.
enum { NF_ROW_WEIGHT = 16, NF_RUNNER_ROW_WEIGHT = 256 };

typedef struct {
  uint64_t length;
  uint32_t rows;
  uint8_t op, dtype;
  bool in_rows; // otherwise in length
} nf_threshold;

typedef struct {
  int64_t row_weight; // a slice costs as much as this many elements
  bool takes_largest; // one job is enough for cases of hundreds of megabytes
  double spent[NF_SIZE_CLASSES];
  int64_t cases[NF_SIZE_CLASSES];
  // The least shapes at which the target was seen to launch something else.
  int threshold_count;
  nf_threshold thresholds[NF_MOST_THRESHOLDS];
} nf_pace;

int64_t nf_pace_weight(const nf_pace *pace, const nf_spec *spec);
// For runs that must not depend on the clock.
static inline double nf_estimated_seconds(const nf_pace *pace, const nf_spec *spec) {
  return 1e-9 * (double)(nf_pace_weight(pace, spec) + 4096);
}
void nf_pace_charge(nf_pace *pace, const nf_spec *spec, double seconds);

// Whether a case of this size is within its class's share of the time so far.
bool nf_pace_affords(const nf_pace *pace, const nf_spec *spec);

// Changes a part of the recipe, or replaces it.
void nf_mutate(nf_recipe *recipe, const nf_limits *limits, const nf_pace *pace, nf_rng *rng);
// New values for the same call.
void nf_mutate_values(nf_recipe *recipe, nf_rng *rng);
// Takes the values, or the layout, from another.
void nf_cross(nf_recipe *recipe, const nf_recipe *other, nf_rng *rng);

#endif
