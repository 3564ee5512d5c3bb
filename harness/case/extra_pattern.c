#include "harness/case/extra_pattern.h"

// In a large call all outputs get about as many elements, since a GPU gives each as many threads.
nf_extra_pattern nf_draw_extras(const nf_spec *spec, nf_rng *rng) {
  const nf_format *f = nf_spec_format(spec);
  const bool is_max = nf_op_is_max(spec->op);
  const int64_t n = nf_view_length(&spec->view), count = nf_output_count(spec);
  const bool is_small = n <= 1 << 14 && count <= 1 << 10;
  nf_extra_pattern p = {n, count, nf_random(rng)};
  p.rarity = (int)nf_below_log(rng, 64);
  p.shift = nf_below_log(rng, n);
  p.start = nf_one_in(rng, 4) ? nf_draw_special(rng, f, is_max) : nf_extreme(f, !is_max);
  p.used = is_small && nf_one_in(rng, 2) ? nf_draw_near_tile(rng, count)
                                         : count - nf_below_log(rng, count / 2 + 1);
  p.run = nf_one_in(rng, 2) ? 1 : nf_draw_near_tile(rng, is_small ? n : n / p.used + 1);
  p.id_step = count / p.used;
  if (nf_one_in(rng, 2)) {
    p.first_id = count - 1;
    p.id_step = -p.id_step;
  }
  p.segmentation = (nf_segmentation)nf_below(rng, NF_ONE_LONG_RUN + is_small);
  p.long_run = nf_below(rng, count);
  return p;
}

// Each element's partner is the next element. Each slice has one id, counting down from the last;
// in every third call the id changes with each element instead.
nf_extra_pattern nf_fixed_extras(const nf_spec *spec, int64_t unit, int number) {
  const int64_t n = nf_view_length(&spec->view), count = nf_output_count(spec);
  const bool takes_turns = nf_family_of(spec->op)->sets == NF_GROUPS && number % 3 == 2;
  return (nf_extra_pattern){
      n,
      count,
      .shift = 1,
      .start = nf_special(nf_spec_format(spec), nf_op_is_max(spec->op), NF_LOSING_INF),
      .alternates = number % 2,
      .run = takes_turns ? 1 : unit,
      .used = nf_min(n / nf_max(unit, 1) + 1, count),
      .first_id = count - 1,
      .id_step = -1,
      .segmentation = number % 2 ? NF_UNITS_AND_EMPTIES : NF_UNITS};
}

void nf_generate_extras(nf_extra_pattern pattern, const nf_spec *spec, void *const *inputs) {
  const nf_flat_input x = {nf_spec_format(spec), nf_op_is_max(spec->op), inputs[0], 1};
  for (int which = 0; which < nf_extra_count(spec); which++) {
    const nf_spec own = nf_extra_spec(spec, which);
    const int role = nf_ops[spec->op]->extras[which].role, size = nf_spec_format(&own)->size;
    for (int64_t i = 0, count = nf_view_count(&own.view); i < count; i++)
      nf_store(size, inputs[1 + which], i, nf_extra_at(&pattern, role, &x, i));
  }
}

int64_t nf_most_members(const nf_extra_pattern *p, nf_set_kind kind) {
  if (kind == NF_GROUPS)
    return (p->length / (p->run * p->used) + 1) * p->run + 1;
  if (p->segmentation == NF_ONE_LONG_RUN)
    return p->length;
  return p->segmentation < NF_UNITS ? 3 * (p->length / p->outputs + 1)
                                    : nf_max(p->run, p->length - nf_bound_at(p, p->outputs - 1));
}
