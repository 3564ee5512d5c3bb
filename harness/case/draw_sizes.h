// Size classes, the share of the time that each gets, and the shapes drawn in each.
#ifndef NF_DRAW_SIZES_H
#define NF_DRAW_SIZES_H

#include "harness/case/recipe.h"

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
  // Where a GPU makes and judges the cases, thousands of slices take no longer than one. Many small
  // shapes still find most faults soonest, so the search opens with this many of those; after that
  // more of its time may go to volume.
  int64_t opening;
  bool wants_volume;
  double spent[NF_SIZE_CLASSES];
  int64_t cases[NF_SIZE_CLASSES];
  // The least shapes at which the target was seen to launch something else.
  int threshold_count;
  nf_threshold thresholds[NF_MOST_THRESHOLDS];
} nf_pace;

static inline bool nf_goes_for_volume(const nf_pace *pace) {
  return pace->wants_volume && !pace->opening;
}
int64_t nf_pace_weight(const nf_pace *pace, const nf_spec *spec);
// For runs that must not depend on the clock.
static inline double nf_estimated_seconds(const nf_pace *pace, const nf_spec *spec) {
  return 1e-9 * (double)(nf_pace_weight(pace, spec) + 4096);
}
void nf_pace_charge(nf_pace *pace, const nf_spec *spec, double seconds);

// Whether a case of this size is within its class's share of the time so far.
bool nf_pace_affords(const nf_pace *pace, const nf_spec *spec);

int nf_size_class(const nf_pace *pace, const nf_spec *spec);
bool nf_class_is_large(int size_class);
// A class that is behind its share of the time so far, by enough to pay for a case.
int nf_class_due(const nf_pace *pace, const nf_limits *limits, nf_rng *rng);
// Sets the recipe's length and rows. Its dtype must be chosen.
void nf_draw_shape(nf_recipe *recipe, int size_class, const nf_limits *limits, const nf_pace *pace,
                   nf_rng *rng);

#endif
