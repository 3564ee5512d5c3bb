// A pattern describes the values in each slice (row) of a call, and of later calls of that shape.
// It is small, and no slice depends on another, so a GPU can expand it.
#ifndef NF_PATTERN_H
#define NF_PATTERN_H

#include "harness/case/extra_pattern.h"
#include "harness/case/slice_recipe.h"
#include "harness/case/suite_slices.h"

// How the slices of one call differ.
typedef enum {
  NF_REDRAWN, // after the first, each has a random slice recipe of its own
  NF_SWEPT,   // the planted values move along by `sweep` from one slice to the next
  NF_SPARSE,  // most slices have only the background, each at another level
  NF_VARIETY_COUNT
} nf_variety;

typedef struct {
  bool is_of_suite_slices;
  nf_suite_slices suite_slices;
  // Otherwise:
  nf_slice_recipe slice_recipe;
  nf_variety variety;
  uint32_t sweep;
  // If not 0, each slice is generated in pieces of this length. The last piece may be shorter.
  int64_t unit;
  nf_extra_pattern extras;
  // An op that does arithmetic has only these, as nf_generate_arithmetic takes them.
  int scenario;
  uint64_t seed;
} nf_pattern;

// The slice recipe for call number `call` of a series. Call 0 keeps the given one.
nf_slice_recipe nf_slice_recipe_of_call(const nf_slice_recipe *slice_recipe, int64_t length,
                                        int call);
// Makes the rule for slice `row` of a call that has `rows` slices.
void nf_pattern_slice_rule(const nf_pattern *pattern, const nf_slice_type *type, int64_t rows,
                           int call, int64_t row, nf_slice_rule *rule);
// Writes all `rows` slices of a call.
void nf_pattern_generate(const nf_pattern *pattern, const nf_slice_type *type, int64_t rows,
                         int call, void *slices);
// Writes x and the call's other inputs, slice by slice.
void nf_pattern_generate_call(const nf_pattern *pattern, const nf_spec *spec, bool bars_nan,
                              int call, void *const *inputs);

#endif
