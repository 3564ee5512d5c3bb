// Size classes, the share of the time that each gets, and the shapes drawn in each. A case's class
// follows from its weight: its elements, plus `row_weight` for each slice after the first.
#ifndef NF_DRAW_SIZES_H
#define NF_DRAW_SIZES_H

#include "harness/case/recipe.h"

enum { NF_SIZE_CLASSES = 10, NF_MOST_THRESHOLDS = 512 };

// On the CPU runner a slice costs more, since it often takes a whole thread block of fibers.
enum { NF_ROW_WEIGHT = 16, NF_RUNNER_ROW_WEIGHT = 256 };

typedef struct {
  uint64_t length;
  uint32_t rows;
  uint8_t op, dtype;
  bool in_rows; // the threshold is in the number of rows, not in the length
} nf_threshold;

typedef struct {
  int64_t row_weight; // a slice costs as much as this many elements
  bool takes_largest; // one job is enough for cases of hundreds of megabytes
  // Where a GPU generates and judges the cases, thousands of slices take no longer than one. Small
  // shapes still find most faults soonest, so the search opens with this many of them. After that,
  // `wants_large_cases` gives more of the time to large cases.
  int64_t opening;
  bool wants_large_cases;
  double spent[NF_SIZE_CLASSES];
  int64_t cases[NF_SIZE_CLASSES];
  // The smallest shapes at which the target was seen to launch other kernels or block sizes.
  int threshold_count;
  nf_threshold thresholds[NF_MOST_THRESHOLDS];
} nf_pace;

static inline bool nf_favours_large_cases(const nf_pace *pace) {
  return pace->wants_large_cases && !pace->opening;
}
int64_t nf_pace_weight(const nf_pace *pace, const nf_spec *spec);
// An estimate in place of a timing, for runs that must not depend on the clock.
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
// Sets the recipe's length and rows. Its op and dtype must have been chosen.
void nf_draw_shape(nf_recipe *recipe, int size_class, const nf_limits *limits, const nf_pace *pace,
                   nf_rng *rng);

#endif
