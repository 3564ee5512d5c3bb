#include "harness/case/recipe.h"

#include "harness/case/arithmetic_inputs.h"
#include "harness/case/draw_layout.h"
#include "harness/case/named_sizes.h"

#include <xxhash.h>

nf_recipe nf_recipe_from_bytes(const uint8_t *data, size_t size) {
  nf_recipe recipe = {0};
  if (size)
    memcpy(&recipe, data, size < sizeof recipe ? size : sizeof recipe);
  return recipe;
}

// Each scenario comes at several lengths. A tile may be long, so a mask also comes at longer ones.
bool nf_opening_recipe(int64_t number, nf_recipe *recipe) {
  static const uint32_t lengths[] = {5, 67, 1, 1100}, masked_lengths[] = {4200, 17000, 70000};
  const int64_t round = number / (NF_SCENARIO_COUNT + 1), place = number % (NF_SCENARIO_COUNT + 1);
  const bool is_long = place == NF_SCENARIO_COUNT;
  if (round >= NF_COUNT(lengths))
    return false;
  recipe->variety = (uint8_t)(NF_FIRST_SCENARIO + (is_long ? NF_MASKED_SCENARIO : place));
  recipe->length =
      is_long ? masked_lengths[nf_min(round, NF_COUNT(masked_lengths) - 1)] : lengths[round];
  recipe->rows = is_long ? 1 : 2;
  recipe->dtype = recipe->op = (uint8_t)(round + place);
  recipe->slice_recipe.seed = (uint32_t)number;
  recipe->schedule = (recipe->sweep + (uint32_t)number) << 11;
  recipe->axes_seed = recipe->layout_seed = recipe->again = 0;
  return true;
}

static int scenario_of(const nf_recipe *recipe) {
  return recipe->variety < NF_FIRST_SCENARIO
             ? NF_ANY_SCENARIO
             : (recipe->variety - NF_FIRST_SCENARIO) % NF_SCENARIO_COUNT;
}

static int nth_member(nf_mask set, int n) {
  for (n %= nf_bit_count(set); n > 0; n--)
    set &= set - 1;
  return nf_first_bit(set);
}

// Gives the spec contiguous rows or planes, as near to the given size as the limits allow.
static void draw_shape(nf_spec *spec, const nf_limits *limits, int64_t rows, int64_t length,
                       uint64_t seed) {
  const nf_family *family = nf_family_of(spec->op);
  const int64_t room = nf_max_elements(limits, spec->op, spec->dtype);
  length = nf_range_clamp(limits->length, nf_min(length, room / nf_least_rows(limits, spec->op)));
  rows = nf_min(rows, nf_min(room / nf_max(length, 1), nf_most_slices(limits->max_bytes)));
  if (family->form == NF_NAMED_SIZES) {
    nf_draw_named_sizes(spec, limits, rows, length, &(nf_rng){seed});
    return;
  }
  spec->view = nf_view_of_rows(
      family->form == NF_FLAT_ARRAY ? 1 : nf_range_clamp(limits->rows, rows), length);
  if (spec->op < NF_BASIC_COUNT)
    return;
  memset(spec->params, 0, sizeof spec->params);
  if (family->draw)
    family->draw(spec, &(nf_rng){seed});
  nf_limits_fit_params(limits, spec);
}

const char *nf_least_call(const nf_limits *limits, nf_spec *spec) {
  const char *first = NULL;
  spec->signature = nf_spec_within(limits, spec->op, spec->dtype).signature;
  for (int64_t attempt = 0; attempt < 4096; attempt++) {
    draw_shape(spec, limits, 1, (int64_t)1 << attempt % 21, (uint64_t)attempt);
    const char *refusal = nf_limits_refusal(limits, spec);
    if (!refusal)
      return NULL;
    first = first ? first : refusal;
  }
  return first;
}

// Splits the plain shape over more dims, as far as the op's form allows.
static nf_view draw_axes(const nf_spec *spec, uint32_t seed, unsigned takes) {
  const nf_view *plain = &spec->view;
  const nf_op_form form = nf_family_of(spec->op)->form;
  const unsigned of_one_axis = takes & ~(unsigned)(NF_TAKES_AXIS_SETS | NF_TAKES_ALL_AXES);
  const int64_t rows = nf_view_slices(plain), length = nf_view_length(plain);
  if (form == NF_ALONG_AXES || form == NF_ALONG_AXIS)
    return nf_draw_axes(seed, form == NF_ALONG_AXES ? takes : of_one_axis, rows, length);
  if (!seed || !(takes & NF_TAKES_ANY_AXIS))
    return *plain;
  // Split the length of a flat x, or the dim before the planes.
  nf_view view =
      nf_draw_axes(seed * 4 + 1, NF_TAKES_ALL_AXES, 1, form == NF_FLAT_ARRAY ? length : rows);
  if (form == NF_PLANES) {
    view = (nf_view){4,
                     12,
                     {view.shape[0], view.shape[0] ? rows / view.shape[0] : 1, plain->shape[1],
                      plain->shape[2]}};
    nf_view_make_contiguous(&view);
  }
  return view;
}

nf_spec nf_draw_layout(nf_spec spec, const nf_limits *limits, uint32_t axes_seed,
                       uint32_t strides_seed) {
  nf_spec laid_out = spec;
  laid_out.view = draw_axes(&spec, axes_seed, limits->takes);
  nf_draw_strides(strides_seed, limits->takes, &laid_out.view);
  if (nf_view_span(&laid_out.view) > nf_min(limits->max_bytes / nf_spec_format(&spec)->size,
                                            nf_max(2 * nf_view_count(&spec.view), 1 << 16)))
    nf_view_make_contiguous(&laid_out.view);
  if (spec.op < NF_BASIC_COUNT)
    return laid_out;
  nf_spec_fit(&laid_out);
  return nf_limits_refusal(limits, &laid_out) ? spec : laid_out;
}

nf_spec nf_recipe_spec(const nf_recipe *recipe, const nf_limits *limits) {
  const nf_op op = nth_member(limits->ops, recipe->op);
  nf_spec spec = nf_spec_within(
      limits, op,
      (nf_dtype)nth_member(limits->dtypes & (nf_op_takes(op, NF_I8) ? ~0U : NF_FLOATS),
                           recipe->dtype));
  spec.schedule = recipe->schedule;
  int64_t rows = recipe->rows, length = (int64_t)(recipe->length % NF_HUGE);
  draw_shape(&spec, limits, rows, length, recipe->schedule);
  // Parameters may ask for more than the limits have.
  for (uint64_t attempt = 1; op >= NF_BASIC_COUNT && nf_limits_refusal(limits, &spec); attempt++) {
    if (attempt == 32) {
      nf_least_call(limits, &spec);
      break;
    }
    rows = rows / 2 + 1;
    length = attempt % 4 ? nf_max(length, 1) : length / 2;
    draw_shape(&spec, limits, rows, length, recipe->schedule + (attempt << 32));
  }
  if (nf_has_named_sizes(op)) {
    spec.is_raw = true;
    spec.fills_unread = !limits->bars_nan && (recipe->variety < NF_FIRST_SCENARIO
                                                  ? recipe->slice_recipe.seed % 16 == 1
                                                  : nf_scenario_fills_unread(scenario_of(recipe)));
    return spec;
  }
  return nf_draw_layout(spec, limits, recipe->axes_seed, recipe->layout_seed);
}

// Where an output sees only a part of a slice, draws a length for pieces with their own values.
static int64_t draw_unit(const nf_spec *spec, nf_rng *rng) {
  const nf_op_form form = nf_family_of(spec->op)->form;
  const int64_t length = nf_view_length(&spec->view), count = nf_view_count(&spec->view);
  return (form == NF_FLAT_ARRAY || form == NF_PLANES) && length && !nf_one_in(rng, 3)
             ? nf_min(nf_max(nf_draw_near_tile(rng, length), nf_min(count / 256, 512)), length)
             : length;
}

// Where a pattern for x is enough, the op's family still draws the inputs in one call of three.
bool nf_recipe_pattern(const nf_recipe *recipe, const nf_spec *spec, nf_pattern *pattern) {
  const nf_family *family = nf_family_of(spec->op);
  nf_rng rng = {recipe->length + recipe->schedule + recipe->sweep};
  *pattern = (nf_pattern){.slice_recipe = recipe->slice_recipe,
                          .variety = (nf_variety)(recipe->variety % NF_VARIETY_COUNT),
                          .sweep = recipe->sweep};
  if (family->is_arithmetic) {
    pattern->scenario = scenario_of(recipe);
    pattern->seed =
        XXH3_64bits_withSeed(&recipe->slice_recipe, sizeof recipe->slice_recipe, recipe->sweep);
    return true;
  }
  if (!family->sets || !nf_view_count(&spec->view))
    return false;
  if (!recipe->is_patterned)
    return family->sets <= NF_PREFIXES && !(family->draw_inputs && nf_one_in(&rng, 3));
  pattern->unit = draw_unit(spec, &rng);
  if (nf_extra_count(spec))
    pattern->extras = nf_draw_extras(spec, &rng);
  return true;
}

nf_recipe nf_recipe_of_call(const nf_recipe *recipe, const nf_pattern *pattern, const nf_spec *spec,
                            int call) {
  nf_recipe later = *recipe;
  later.slice_recipe = nf_slice_recipe_of_call(
      &recipe->slice_recipe, pattern->unit ? pattern->unit : nf_view_length(&spec->view), call);
  return later;
}

void nf_recipe_generate(const nf_recipe *recipe, const nf_limits *limits, const nf_spec *spec,
                        void *const *inputs) {
  const nf_family *family = nf_family_of(spec->op);
  const int64_t count = nf_view_count(&spec->view);
  nf_pattern pattern;
  if (nf_recipe_pattern(recipe, spec, &pattern)) {
    nf_pattern_generate_call(&pattern, spec, limits->bars_nan, 0, inputs);
    return;
  }
  nf_rng rng = {~(recipe->sweep ^ ((uint64_t)recipe->slice_recipe.seed << 32))};
  nf_slice_type slice_type = {nf_spec_format(spec), nf_op_is_max(spec->op), draw_unit(spec, &rng)};
  if (slice_type.length && count)
    nf_pattern_generate(&pattern, &slice_type, count / slice_type.length, 0, inputs[0]);
  if (slice_type.length && count % slice_type.length) {
    char *rest = (char *)inputs[0] + (count - count % slice_type.length) * slice_type.format->size;
    slice_type.length = count % slice_type.length;
    nf_pattern_generate(&pattern, &slice_type, 1, 0, rest);
  }
  if (family->draw_inputs)
    family->draw_inputs(spec, &rng, inputs);
  nf_limits_fit_values(limits, spec, inputs);
}

nf_input nf_recipe_input(const nf_recipe *recipe, const nf_limits *limits) {
  nf_spec spec = nf_recipe_spec(recipe, limits);
  const nf_arrays arrays = nf_arrays_new(&spec);
  nf_recipe_generate(recipe, limits, &spec, arrays.values);
  nf_input input = nf_input_from_arrays(&spec, &arrays);
  nf_input_resolve_aliases(&input);
  return input;
}
