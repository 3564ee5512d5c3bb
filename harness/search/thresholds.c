#include "harness/search/thresholds.h"

enum { CASES_AT_A_BLOCK = 16 };

static nf_range range_of(const nf_bisection *b, const nf_limits *limits) {
  nf_range range = b->in_rows ? limits->rows : limits->length;
  range.min = range.min ? range.min : range.step;
  return range;
}

static int64_t steps_up(const nf_bisection *b, const nf_recipe *recipe, const nf_limits *limits) {
  const nf_range range = range_of(b, limits);
  return ((b->in_rows ? recipe->rows : (int64_t)recipe->length) - range.min) / range.step;
}

// How the axes are split changes with the size, so the search is over plain rows.
static nf_bisection down_from(const nf_recipe *recipe, const nf_view *view) {
  nf_bisection b = {*recipe, .below = -1};
  b.recipe.length = (uint64_t)nf_view_length(view);
  b.recipe.rows = (uint32_t)nf_view_slices(view);
  b.recipe.axes_seed = b.recipe.again = 0;
  return b;
}

void nf_thresholds_begin_by_grid(nf_thresholds *search, const nf_recipe *recipe,
                                 const nf_limits *limits) {
  const nf_spec spec = nf_recipe_spec(recipe, limits);
  nf_bisection b = down_from(recipe, &spec.view);
  b.by_grid = true;
  if (search->count < NF_COUNT(search->open) / 2 && steps_up(&b, &b.recipe, limits) > 0)
    search->open[search->count++] = b;
}

void nf_thresholds_begin(nf_thresholds *search, const nf_recipe *recipe, const nf_limits *limits) {
  const nf_spec spec = nf_recipe_spec(recipe, limits);
  nf_bisection b = down_from(recipe, &spec.view);
  for (int in_rows = 0; in_rows <= 1 && nf_view_count(&spec.view) > 0; in_rows++) {
    b.in_rows = in_rows;
    if (search->count < NF_COUNT(search->open) && steps_up(&b, &b.recipe, limits) > 0)
      search->open[search->count++] = b;
  }
  // A large case is seldom afforded, and most thresholds in length hold for one row too.
  b.in_rows = false;
  b.recipe.rows = (uint32_t)nf_max(limits->rows.min, 1);
  if (nf_view_count(&spec.view) > 1 << 16 && nf_view_slices(&spec.view) > b.recipe.rows &&
      search->count < NF_COUNT(search->open) && steps_up(&b, &b.recipe, limits) > 0)
    search->open[search->count++] = b;
}

nf_bisection *nf_thresholds_next(nf_thresholds *search, const nf_limits *limits,
                                 const nf_pace *pace, nf_rng *rng, nf_recipe *probe) {
  for (int i = 0; i < search->count; i++) {
    nf_bisection *b = &search->open[i];
    const nf_range range = range_of(b, limits);
    const int64_t top = steps_up(b, &b->recipe, limits);
    // The upper bound first, then the least size: most often nothing changes between them.
    const int64_t size = range.min + range.step * (!b->is_started ? top
                                                   : b->below < 0 ? 0
                                                                  : (b->below + top) / 2);
    *probe = b->recipe;
    if (b->cases_left) {
      probe->length += (uint64_t)(range.step * nf_below_log(rng, 4));
      probe->layout_seed = (uint32_t)nf_random(rng);
    } else if (b->in_rows) {
      probe->rows = (uint32_t)size;
    } else {
      probe->length = (uint64_t)size;
    }
    const nf_spec spec = nf_recipe_spec(probe, limits);
    if (nf_pace_affords(pace, &spec))
      return b;
  }
  return NULL;
}

// Records a threshold. False if it was known already, or the table is full.
static bool record(const nf_bisection *b, nf_pace *pace) {
  const nf_threshold found = {b->recipe.length, b->recipe.rows, b->recipe.op, b->recipe.dtype,
                              b->in_rows};
  for (int i = 0; i < pace->threshold_count; i++) {
    const nf_threshold *t = &pace->thresholds[i];
    if (t->in_rows == found.in_rows &&
        (t->in_rows ? t->rows == found.rows : t->length == found.length))
      return false;
  }
  if (pace->threshold_count < NF_MOST_THRESHOLDS) {
    pace->thresholds[pace->threshold_count] = found;
    pace->threshold_count++;
  }
  return pace->threshold_count < NF_MOST_THRESHOLDS;
}

void nf_thresholds_report(nf_thresholds *search, nf_bisection *b, const nf_recipe *probe,
                          const nf_reply *reply, const nf_limits *limits, nf_pace *pace) {
  const uint32_t launches = b->by_grid ? reply->grids : reply->launches;
  if (b->cases_left) {
    if (--b->cases_left == 0)
      *b = search->open[--search->count];
    return;
  }
  if (!b->is_started)
    b->launches = launches;
  b->is_started = true;
  if (launches == b->launches)
    b->recipe = *probe;
  else
    b->below = steps_up(b, probe, limits);
  if (steps_up(b, &b->recipe, limits) - b->below > 1)
    return;
  if (b->below >= 0 && (b->by_grid || record(b, pace))) {
    b->cases_left = CASES_AT_A_BLOCK;
    return;
  }
  *b = search->open[--search->count];
}
