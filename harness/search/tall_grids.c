#include "harness/search/tall_grids.h"

#include "reference/binding.h"

enum { TOO_TALL = 65536, FIRST_SIZE = 1024, MOST_ELEMENTS = 1 << 22, DRAWS = 256 };

// The smallest of some drawn calls in which the size is at least `wanted`. Returns that size, or 0.
static int64_t draw_long_size(const nf_limits *limits, int param, int64_t wanted,
                              nf_recipe *recipe) {
  double least = MOST_ELEMENTS;
  int64_t size = 0;
  for (uint32_t i = 0; i < DRAWS && wanted < MOST_ELEMENTS; i++) {
    const int64_t asked = i % 4 < 2 ? wanted : 2 * wanted; // a size is rounded down to a legal one
    const nf_recipe drawn = {i % 2 ? asked : 1, i % 2 ? 1 : (uint32_t)asked, .schedule = i << 11,
                             .variety = NF_FIRST_SCENARIO};
    const nf_spec spec = nf_recipe_spec(&drawn, limits);
    if (spec.params[param] >= wanted && nf_count_elements(&spec, true) < least) {
      least = nf_count_elements(&spec, true);
      size = spec.params[param];
      *recipe = drawn;
    }
  }
  return size;
}

// The size for the step, or 0 if the grid does not grow with this one.
static int64_t size_due(const nf_tall_grids *s) {
  if (s->step < 2)
    return !s->step ? FIRST_SIZE : s->heights[0] > 1 ? 2 * s->sizes[0] : 0;
  const int64_t rise = s->heights[1] - s->heights[0];
  return s->step == 2 && rise > 0
             ? s->sizes[1] + (TOO_TALL - s->heights[1]) * (s->sizes[1] - s->sizes[0]) / rise
             : 0;
}

bool nf_next_tall_grid(nf_tall_grids *s, const nf_limits *limits, int64_t height,
                       nf_recipe *recipe) {
  const nf_spec any = nf_recipe_spec(&(nf_recipe){0}, limits);
  const nf_signature *signature = nf_has_named_sizes(any.op) ? nf_signature_of(&any) : NULL;
  if (s->step == 1 || s->step == 2)
    s->heights[s->step - 1] = height;
  for (; signature && s->param < signature->param_count; s->param++, s->step = 0) {
    const int64_t due = signature->params[s->param].is_dim ? size_due(s) : 0,
                  size = due ? draw_long_size(limits, s->param, due, recipe) : 0;
    if (size) {
      s->sizes[s->step++ % 2] = size;
      return true;
    }
  }
  return false;
}
