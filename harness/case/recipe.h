// A recipe is the few bytes that the engines keep and mutate in place of a buffer. Any bytes
// make a valid call within the target's limits. Their meaning may change between releases.
#ifndef NF_RECIPE_H
#define NF_RECIPE_H

#include "harness/base/util.h"
#include "harness/case/limits.h"
#include "harness/case/pattern.h"

typedef struct {
  uint64_t length;
  uint32_t rows;
  uint32_t axes_seed;   // splits rows and length over more axes; 0 keeps [rows, length]
  uint32_t layout_seed; // 0 is contiguous
  uint32_t schedule;    // also seeds the parameters
  uint32_t sweep;
  uint8_t op, dtype; // counted among those that the target takes
  uint8_t variety;
  uint8_t again : 7;        // further calls on the same input
  uint8_t is_patterned : 1; // the inputs are a pattern, whatever the family would draw
  nf_slice_recipe slice_recipe;
} nf_recipe;

// Missing bytes are zero.
nf_recipe nf_recipe_from_bytes(const uint8_t *data, size_t size);

// The limits must admit a call of each op in every dtype; nf_least_call says if they do.
nf_spec nf_recipe_spec(const nf_recipe *recipe, const nf_limits *limits);
static inline int nf_recipe_calls(const nf_recipe *recipe) { return 1 + recipe->again % 4; }
// The first call that a search for one finds. Returns why there is none, or NULL.
const char *nf_least_call(const nf_limits *limits, nf_spec *spec);
// False if the call's inputs are more than that pattern.
bool nf_recipe_pattern(const nf_recipe *recipe, const nf_spec *spec, nf_pattern *pattern);
// The recipe whose call is a later one of that pattern.
nf_recipe nf_recipe_of_call(const nf_recipe *recipe, const nf_pattern *pattern, const nf_spec *spec,
                            int call);
// Writes x and its extras, in slice order.
void nf_recipe_generate(const nf_recipe *recipe, const nf_limits *limits, const nf_spec *spec,
                        void *const *inputs);
nf_input nf_recipe_input(const nf_recipe *recipe, const nf_limits *limits);

#endif
