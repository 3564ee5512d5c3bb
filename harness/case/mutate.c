#include "harness/case/mutate.h"

static uint32_t seed_or_zero(nf_rng *rng, int zero_one_in) {
  return nf_one_in(rng, zero_one_in) ? 0 : (uint32_t)nf_random(rng);
}

static void draw_variety(nf_recipe *recipe, nf_rng *rng) {
  static const uint8_t weights[NF_VARIETY_COUNT] = {
      [NF_REDRAWN] = 5, [NF_SWEPT] = 3, [NF_SPARSE] = 1};
  recipe->variety = (uint8_t)nf_draw_weighted(rng, weights, NF_VARIETY_COUNT);
  // Every position in turn, or a stride that covers the slice with the rows that there are.
  uint64_t cover = recipe->length / nf_max(recipe->rows, 1);
  recipe->sweep = recipe->variety != NF_SWEPT ? (uint32_t)nf_random(rng)
                  : nf_one_in(rng, 2)         ? 1
                                              : (uint32_t)cover | 1;
}

static void draw_call(nf_recipe *recipe, nf_rng *rng) {
  recipe->schedule = seed_or_zero(rng, 8);
  recipe->is_patterned = false;
  recipe->again = nf_one_in(rng, 16) && recipe->length * recipe->rows <= 1 << 22
                      ? 1 + (uint8_t)nf_below(rng, 3)
                      : 0;
}

static void draw_layout(nf_recipe *recipe, nf_rng *rng) {
  recipe->axes_seed = seed_or_zero(rng, 3);
  recipe->layout_seed = seed_or_zero(rng, 3);
}

static void draw_values(nf_recipe *recipe, nf_rng *rng) {
  int64_t length = nf_max((int64_t)recipe->length, 1);
  recipe->slice_recipe = nf_draw_slice_recipe(rng, length);
  if (length > 1 << 25) // other backgrounds would be too large to save as a case
    recipe->slice_recipe.background =
        recipe->slice_recipe.background == NF_SPECIAL ? NF_SPECIAL : NF_FLAT;
}

static void nudge_shape(nf_recipe *recipe, const nf_limits *limits, nf_rng *rng) {
  int64_t by = (nf_one_in(rng, 2) ? -1 : 1) * (1 + nf_below_log(rng, 64));
  if (nf_one_in(rng, 3))
    recipe->rows = (uint32_t)nf_max(recipe->rows + by, 1);
  else
    recipe->length = (uint64_t)nf_max((int64_t)recipe->length + by * limits->length.step, 1);
}

static void change_plant(nf_slice_recipe *slice_recipe, int64_t length, nf_rng *rng) {
  int count = slice_recipe->plant_count % (NF_MAX_PLANTS + 1),
      which = (int)nf_below(rng, nf_min(count + 1, NF_MAX_PLANTS));
  nf_plant fresh = nf_draw_plant(rng, length, which == 0), *plant = &slice_recipe->plants[which];
  if (which == count) {
    *plant = fresh;
    count++;
  } else if (nf_one_in(rng, 6)) {
    *plant = slice_recipe->plants[--count];
  } else if (nf_one_in(rng, 2)) {
    plant->role = fresh.role;
    plant->detail = fresh.detail;
  } else {
    plant->anchor = fresh.anchor;
    plant->distance = fresh.distance;
  }
  slice_recipe->plant_count = (uint8_t)count;
}

static void change_one_part(nf_recipe *recipe, const nf_limits *limits, nf_rng *rng) {
  enum { TYPE, SHAPE, LAYOUT, BACKGROUND, PLANT, VALUES, VARIETY, PARTS };
  static const uint8_t weights[PARTS] = {1, 2, 1, 2, 4, 4, 1};
  switch (nf_draw_weighted(rng, weights, PARTS)) {
  case TYPE:
    *(nf_one_in(rng, 2) ? &recipe->op : &recipe->dtype) = (uint8_t)nf_below(rng, 240);
    break;
  case SHAPE:
    nudge_shape(recipe, limits, rng);
    break;
  case LAYOUT:
    draw_layout(recipe, rng);
    break;
  case BACKGROUND:
    nf_draw_background(rng, &recipe->slice_recipe);
    break;
  case PLANT:
    change_plant(&recipe->slice_recipe, nf_max((int64_t)recipe->length, 1), rng);
    break;
  case VALUES:
    draw_values(recipe, rng);
    break;
  default:
    draw_variety(recipe, rng);
  }
}

void nf_mutate_values(nf_recipe *recipe, nf_rng *rng) {
  draw_values(recipe, rng);
  draw_variety(recipe, rng);
}

// Moves the shape to or near a launch threshold, if a few draws find one in the size class `due`.
static void move_to_threshold(nf_recipe *recipe, int due, const nf_limits *limits,
                              const nf_pace *pace, nf_rng *rng) {
  for (int tries = 0; tries < 4; tries++) {
    const nf_threshold *t =
        &pace->thresholds[nf_below(rng, nf_min(pace->threshold_count, NF_MOST_THRESHOLDS))];
    const int64_t off = nf_one_in(rng, 3) ? -1 - nf_below_log(rng, 4) : nf_below_log(rng, 64);
    nf_recipe moved = *recipe;
    moved.op = t->op;
    moved.dtype = t->dtype;
    moved.length =
        (uint64_t)nf_max((int64_t)t->length + (t->in_rows ? 0 : off * limits->length.step), 1);
    moved.rows = (uint32_t)nf_max(t->rows + (t->in_rows ? off : 0), 1);
    const nf_spec spec = nf_recipe_spec(&moved, limits);
    if (nf_size_class(pace, &spec) == due) {
      *recipe = moved;
      return;
    }
  }
}

void nf_mutate(nf_recipe *recipe, const nf_limits *limits, const nf_pace *pace, nf_rng *rng) {
  const int due = nf_class_due(pace, limits, rng);
  nf_spec spec = nf_recipe_spec(recipe, limits);
  recipe->length = (uint64_t)nf_view_length(&spec.view);
  recipe->rows = (uint32_t)nf_view_slices(&spec.view);
  // Queued recipes reached new code, which says little about values, so half are drawn afresh.
  bool is_fresh = nf_class_is_large(due) || nf_one_in(rng, 2);
  if (is_fresh) {
    recipe->op = (uint8_t)nf_below(rng, 240); // a multiple of most small counts
    recipe->dtype = (uint8_t)nf_below(rng, 240);
    draw_layout(recipe, rng);
  } else {
    for (int64_t changes = 1 + nf_below_log(rng, 3); changes > 0; changes--)
      change_one_part(recipe, limits, rng);
    spec = nf_recipe_spec(recipe, limits);
  }
  if (is_fresh || nf_size_class(pace, &spec) != due)
    nf_draw_shape(recipe, due, limits, pace, rng);
  if (is_fresh && pace->threshold_count && nf_one_in(rng, 4))
    move_to_threshold(recipe, due, limits, pace, rng);
  if (is_fresh)
    nf_mutate_values(recipe, rng);
  draw_call(recipe, rng);
}

void nf_crossover(nf_recipe *recipe, const nf_recipe *other, nf_rng *rng) {
  if (nf_one_in(rng, 4)) {
    recipe->axes_seed = other->axes_seed;
    recipe->layout_seed = other->layout_seed;
  } else {
    recipe->slice_recipe = other->slice_recipe;
  }
}
