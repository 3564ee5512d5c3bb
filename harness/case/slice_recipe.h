// A slice recipe describes the values of one slice (row), whatever its length and dtype: a
// background, and a few planted values, or plants. Any bytes make a valid recipe. "Better" means
// larger for max and smaller for min.
#ifndef NF_SLICE_RECIPE_H
#define NF_SLICE_RECIPE_H

#include "harness/case/slice_rule.h"

typedef enum {
  NF_FLAT,   // one number
  NF_RANDOM, // numbers up to the level
  NF_RISING, // each one better than the last
  NF_FALLING,
  NF_SPECIAL, // one special value
  NF_MIXED,   // a few special values
  NF_ZEROS,   // of both signs
  NF_NOISE,   // any bits at all
  NF_BACKGROUND_COUNT
} nf_background;

typedef enum {
  NF_WINNER,    // beats all so far
  NF_TIE,       // equals the previous plant, or the best of the background
  NF_RUNNER_UP, // just short of the best so far
  NF_A_NAN,
  NF_A_SPECIAL,
  NF_NEGATED, // the previous plant, with the other sign
  NF_ROLE_COUNT
} nf_role;

typedef enum {
  NF_FROM_START,
  NF_FROM_END,
  NF_ANYWHERE,  // `distance` is a random number
  NF_FROM_TILE, // just before, at or after a multiple of `distance`
  NF_AFTER,     // `distance` after the previous plant
  NF_BEFORE,
  NF_ANCHOR_COUNT
} nf_anchor;

typedef struct {
  uint8_t role;
  uint8_t detail; // which NaN or special, or how wide a margin
  uint8_t anchor;
  uint8_t extra_step; // the spacing of the extra copies, as a power of two
  uint32_t distance;
  uint32_t extra; // further copies, to fill a lane, a tile or a prefix
} nf_plant;

enum { NF_MAX_PLANTS = NF_MOST_OVERLAYS, NF_LONG_SLICE = 1 << 18 };

typedef struct {
  uint8_t background;
  uint8_t level;  // what kind of number the best of the background is
  uint8_t spread; // how far the rest lie below it, as a power of two in ulps
  uint8_t plant_count;
  uint32_t seed;
  nf_plant plants[NF_MAX_PLANTS];
} nf_slice_recipe;

// Makes the rule that generates the slice. `shift` moves every plant along, wrapping at the end.
void nf_slice_recipe_rule(const nf_slice_recipe *recipe, const nf_slice_type *type, int64_t shift,
                          nf_slice_rule *rule);

// Random choices, weighted toward what breaks kernels. `length` only guides them.
nf_slice_recipe nf_draw_slice_recipe(nf_rng *rng, int64_t length);
void nf_draw_background(nf_rng *rng, nf_slice_recipe *recipe);
nf_plant nf_draw_plant(nf_rng *rng, int64_t length, bool is_first);

#endif
