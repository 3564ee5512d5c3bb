#include "harness/case/pattern.h"

nf_slice_recipe nf_slice_recipe_of_call(const nf_slice_recipe *slice_recipe, int64_t length,
                                        int call) {
  return call ? nf_draw_slice_recipe(&(nf_rng){(uint64_t)call << 32 | slice_recipe->seed}, length)
              : *slice_recipe;
}

void nf_pattern_slice_rule(const nf_pattern *p, const nf_slice_type *type, int64_t rows, int call,
                           int64_t row, nf_slice_rule *rule) {
  if (p->is_of_suite_slices) {
    nf_suite_slice_rule(&p->suite_slices, type, call * rows + row, rule);
    return;
  }
  nf_slice_recipe slice_recipe = nf_slice_recipe_of_call(&p->slice_recipe, type->length, call);
  nf_rng of_call = {p->sweep ^ (uint64_t)slice_recipe.seed << 32},
         of_row = {nf_random(&of_call) + (uint64_t)row};
  int64_t shift = 0;
  if (p->variety == NF_SWEPT) {
    shift = (int64_t)((uint64_t)row * p->sweep % (uint64_t)type->length);
  } else if (p->variety == NF_SPARSE) {
    slice_recipe.seed = (uint32_t)nf_random(&of_row);
    if (row != rows - 1 - nf_below_log(&of_call, rows) && !nf_one_in(&of_row, 8))
      slice_recipe.plant_count = 0;
  } else if (row > 0) {
    slice_recipe = nf_draw_slice_recipe(&of_row, type->length);
  }
  nf_slice_recipe_rule(&slice_recipe, type, shift, rule);
}
