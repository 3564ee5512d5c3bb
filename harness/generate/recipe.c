#include "harness/generate/recipe.h"

#include "harness/generate/layout.h"

nf_recipe nf_recipe_from_bytes(const uint8_t *data, size_t size) {
  nf_recipe recipe = {0};
  if (size)
    memcpy(&recipe, data, size < sizeof recipe ? size : sizeof recipe);
  return recipe;
}

static int nth_member(unsigned set, int n) {
  for (n %= __builtin_popcount(set); n > 0; n--)
    set &= set - 1;
  return __builtin_ctz(set);
}

nf_spec nf_recipe_spec(const nf_recipe *recipe, const nf_limits *limits) {
  nf_spec spec = {.op = (nf_op)nth_member(limits->ops, recipe->op),
                  .dtype = (nf_dtype)nth_member(limits->dtypes, recipe->dtype),
                  .schedule = recipe->schedule};
  int64_t room = limits->max_bytes / nf_spec_format(&spec)->size;
  int64_t length = nf_range_clamp(limits->length, nf_min((int64_t)(recipe->length % NF_HUGE),
                                                         room / nf_max(limits->rows.min, 1)));
  int64_t most_rows = nf_min(room / nf_max(length, 1), nf_most_slices(limits->max_bytes));
  int64_t rows = nf_range_clamp(limits->rows, nf_min(recipe->rows, most_rows));
  spec.view = nf_draw_axes(recipe->axes_seed, limits->takes, rows, length);
  nf_draw_strides(recipe->layout_seed, limits->takes, &spec.view);
  if (nf_view_span(&spec.view) > nf_min(room, nf_max(2 * rows * length, 1 << 16)))
    nf_view_make_contiguous(&spec.view);
  return spec;
}

void nf_recipe_paint(const nf_recipe *recipe, const nf_limits *limits, const nf_spec *spec,
                     void *slices) {
  const nf_canvas canvas = {nf_spec_format(spec), nf_op_is_max(spec->op),
                            nf_view_length(&spec->view)};
  const int64_t rows = canvas.length ? nf_view_slices(&spec->view) : 0;
  nf_rng rng = {recipe->sweep ^ ((uint64_t)recipe->scene.seed << 32)};
  const int64_t chosen = rows ? rows - 1 - nf_below_log(&rng, rows) : 0;
  for (int64_t row = 0, shift = 0; row < rows; row++) {
    nf_scene scene = recipe->scene;
    switch (recipe->variety % NF_VARIETY_COUNT) {
    case NF_FRESH:
      if (row > 0)
        scene = nf_draw_scene(&rng, canvas.length);
      break;
    case NF_SWEPT:
      if (row > 0)
        shift = (shift + recipe->sweep) % canvas.length;
      break;
    default:
      scene.seed = (uint32_t)nf_random(&rng);
      if (row != chosen && !nf_one_in(&rng, 8))
        scene.plant_count = 0;
    }
    nf_scene_paint(&scene, &canvas, shift,
                   (char *)slices + row * canvas.length * canvas.format->size);
  }
  nf_limits_fit_values(limits, spec, slices);
}

nf_input nf_recipe_input(const nf_recipe *recipe, const nf_limits *limits) {
  nf_spec spec = nf_recipe_spec(recipe, limits);
  nf_dense *dense = nf_dense_new(&spec);
  nf_recipe_paint(recipe, limits, &spec, dense->values);
  nf_input input = nf_input_from_dense(&spec, dense);
  nf_input_settle(&input);
  return input;
}
