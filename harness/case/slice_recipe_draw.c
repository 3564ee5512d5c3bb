#include "harness/case/slice_recipe.h"

void nf_draw_background(nf_rng *rng, nf_slice_recipe *recipe) {
  static const uint8_t weights[NF_BACKGROUND_COUNT] = {
      [NF_FLAT] = 9,    [NF_RANDOM] = 8, [NF_RISING] = 2, [NF_FALLING] = 2,
      [NF_SPECIAL] = 7, [NF_MIXED] = 2,  [NF_ZEROS] = 1,  [NF_NOISE] = 1};
  uint64_t r = nf_random(rng);
  recipe->background = (uint8_t)nf_draw_weighted(rng, weights, NF_BACKGROUND_COUNT);
  recipe->level = (uint8_t)r;
  recipe->spread = (uint8_t)(r >> 8);
  recipe->seed = (uint32_t)(r >> 32);
}

static uint32_t draw_distance(nf_rng *rng, nf_anchor anchor, int64_t length) {
  switch (anchor) {
  case NF_FROM_START:
  case NF_FROM_END:
    return (uint32_t)nf_below_log(rng, nf_one_in(rng, 3) ? length : nf_min(length, 8));
  case NF_FROM_TILE:
    return (uint32_t)nf_draw_tile(rng, length);
  case NF_ANYWHERE:
    return (uint32_t)nf_random(rng);
  default: // the same lane of another warp, the same thread on its next trip, and so on
    return (uint32_t)(nf_draw_tile(rng, length) * (nf_one_in(rng, 4) ? 1 + nf_below(rng, 4) : 1));
  }
}

nf_plant nf_draw_plant(nf_rng *rng, int64_t length, bool is_first) {
  static const uint8_t roles[2][NF_ROLE_COUNT] = {
      {[NF_WINNER] = 3,
       [NF_TIE] = 7,
       [NF_RUNNER_UP] = 2,
       [NF_A_NAN] = 3,
       [NF_A_SPECIAL] = 3,
       [NF_NEGATED] = 2},
      {[NF_WINNER] = 9, [NF_A_NAN] = 6, [NF_A_SPECIAL] = 4, [NF_NEGATED] = 1}};
  static const uint8_t anchors[2][NF_ANCHOR_COUNT] = {
      {[NF_FROM_START] = 1,
       [NF_FROM_END] = 1,
       [NF_ANYWHERE] = 3,
       [NF_FROM_TILE] = 1,
       [NF_AFTER] = 4,
       [NF_BEFORE] = 3},
      {[NF_FROM_START] = 2, [NF_FROM_END] = 3, [NF_ANYWHERE] = 3, [NF_FROM_TILE] = 2}};
  nf_plant plant = {.detail = (uint8_t)nf_random(rng)};
  plant.role = (uint8_t)nf_draw_weighted(rng, roles[is_first], NF_ROLE_COUNT);
  plant.anchor = (uint8_t)nf_draw_weighted(rng, anchors[is_first], NF_ANCHOR_COUNT);
  plant.distance = draw_distance(rng, (nf_anchor)plant.anchor, length);
  if (nf_one_in(rng, 10)) {
    plant.extra = nf_one_in(rng, 3) ? UINT32_MAX : (uint32_t)nf_draw_tile(rng, length) * 2 - 1;
    plant.extra_step = nf_one_in(rng, 3) ? (uint8_t)nf_below(rng, 11) : 0;
  }
  return plant;
}

// Most mistakes about a shape show as an element that is lost at one end of the slice.
static nf_slice_recipe draw_edge_recipe(nf_rng *rng, int64_t length) {
  nf_slice_recipe recipe = {.plant_count = 1};
  nf_draw_background(rng, &recipe);
  recipe.background = nf_one_in(rng, 2) ? NF_FLAT : NF_RANDOM;
  recipe.plants[0] =
      (nf_plant){nf_one_in(rng, 3) ? NF_A_NAN : NF_WINNER, (uint8_t)nf_random(rng),
                 nf_one_in(rng, length > NF_LONG_SLICE ? 8 : 4) ? NF_FROM_START : NF_FROM_END};
  if (nf_one_in(rng, 2))
    recipe.plants[0].distance = (uint32_t)nf_below_log(rng, nf_max(length / 16, 4));
  return recipe;
}

nf_slice_recipe nf_draw_slice_recipe(nf_rng *rng, int64_t length) {
  // A long slice is costly, and its purpose is to test what happens near its far end.
  if (length > NF_LONG_SLICE ? !nf_one_in(rng, 3) : nf_one_in(rng, 4))
    return draw_edge_recipe(rng, length);
  static const uint8_t counts[NF_MAX_PLANTS + 1] = {3, 10, 10, 3, 1};
  nf_slice_recipe recipe = {.plant_count =
                                (uint8_t)nf_draw_weighted(rng, counts, NF_COUNT(counts))};
  nf_draw_background(rng, &recipe);
  for (int p = 0; p < recipe.plant_count; p++)
    recipe.plants[p] = nf_draw_plant(rng, length, p == 0);
  return recipe;
}
