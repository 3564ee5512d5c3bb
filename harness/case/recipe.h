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
  uint8_t op, dtype;        // counted among those that the target takes
  uint8_t variety;          // for arithmetic, from NF_FIRST_SCENARIO on it names a scenario
  uint8_t again : 7;        // further calls on the same input
  uint8_t is_patterned : 1; // use an nf_pattern, not the op family's own generator
  nf_slice_recipe slice_recipe;
} nf_recipe;

enum { NF_FIRST_SCENARIO = 128 };

// The small and telling calls that open a search of an op that does arithmetic. False after the
// last. The recipe's `sweep` is their seed.
bool nf_opening_recipe(int64_t number, nf_recipe *recipe);

// Missing bytes are zero.
nf_recipe nf_recipe_from_bytes(const uint8_t *data, size_t size);

// The limits must admit a call of each op in every dtype; nf_least_call says if they do.
nf_spec nf_recipe_spec(const nf_recipe *recipe, const nf_limits *limits);
// A call of contiguous rows, with other axes and strides as far as the limits allow.
nf_spec nf_draw_layout(nf_spec spec, const nf_limits *limits, uint32_t axes_seed,
                       uint32_t strides_seed);
static inline int nf_recipe_calls(const nf_recipe *recipe) { return 1 + recipe->again % 4; }
// Finds a small call of the spec's op and dtype within the limits. Returns NULL, or why it cannot.
const char *nf_least_call(const nf_limits *limits, nf_spec *spec);
// Makes the recipe's pattern. False if the pattern alone does not give the call's inputs.
bool nf_recipe_pattern(const nf_recipe *recipe, const nf_spec *spec, nf_pattern *pattern);
// The recipe that reproduces call number `call` of the pattern's series.
nf_recipe nf_recipe_of_call(const nf_recipe *recipe, const nf_pattern *pattern, const nf_spec *spec,
                            int call);
// Writes x and the call's other inputs, slice by slice.
void nf_recipe_generate(const nf_recipe *recipe, const nf_limits *limits, const nf_spec *spec,
                        void *const *inputs);
nf_input nf_recipe_input(const nf_recipe *recipe, const nf_limits *limits);

#endif
