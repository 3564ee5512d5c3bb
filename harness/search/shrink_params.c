// Shrinks an op's parameters, including the number of outputs where that is a parameter.
#include "harness/case/extras.h"
#include "harness/search/shrink_passes.h"
#include "reference/values.h"

static int64_t current(const nf_shrink *s, int which) {
  return nf_shrink_input(s)->spec.params[which];
}

static bool try_param(nf_shrink *s, int which, int64_t value) {
  nf_input proposal = nf_input_copy(nf_shrink_input(s));
  proposal.spec.params[which] = value;
  return nf_shrink_try(s, proposal);
}

// Tries the 66 smallest values, which covers two warps, and then bisects.
static void shrink_size(nf_shrink *s, int which, const nf_param *param) {
  const nf_range *given = nf_param_range(&s->trial->setup->limits.params, param->name);
  const nf_range range = given ? *given : (nf_range){param->least, NF_HUGE, 1};
  for (int64_t i = 0, size = range.min; i < 66 && size < current(s, which);
       i++, size = nf_range_next(range, size))
    try_param(s, which, size);
  for (int bit = nf_bit_width(current(s, which)) - 1; bit >= 0; bit--)
    if (current(s, which) - (range.step << bit) >= range.min)
      try_param(s, which, current(s, which) - (range.step << bit));
}

// A fault may need a dim and a parameter in some proportion, so a small case tries them together.
static void shrink_with_dim(nf_shrink *s, int which, int64_t least, int axis) {
  enum { MOST = 24 };
  const nf_view *view = &nf_shrink_input(s)->spec.view;
  for (int64_t size = 1;
       size < nf_min(view->shape[axis], MOST) && nf_view_count(view) <= MOST * MOST; size++) {
    for (int64_t i = 2 * least; i / 2 < nf_min(current(s, which), MOST) && size < view->shape[axis];
         i++) {
      nf_input proposal = nf_shrink_cut(s, axis, size, i % 2);
      proposal.spec.params[which] = i / 2;
      nf_shrink_try(s, proposal);
    }
  }
}

static void shrink_element(nf_shrink *s, int which) {
  const nf_spec spec = nf_shrink_input(s)->spec;
  for (int i = 0; i < nf_min(nf_value_cost(&spec, (nf_bits)current(s, which)), NF_SPECIAL_COUNT);
       i++)
    try_param(s, which, (int64_t)nf_special(nf_spec_format(&spec), nf_op_is_max(spec.op), i));
}

static bool try_without(nf_shrink *s, int64_t start, int64_t size) {
  return !s->stopped && size > 0 && start >= 0 && start + size <= current(s, 0) &&
         size < current(s, 0) &&
         nf_shrink_try(s, nf_input_without_outputs(nf_shrink_input(s), (nf_span){start, size}));
}

// Removes outputs. A neighbour of those that go takes over their elements.
static void shrink_outputs(nf_shrink *s) {
  const int64_t *failing = &s->best->failure.output;
  const bool has_place = nf_shrink_slice(s) >= 0;
  for (int spared = 0; spared < 2 && has_place; spared++) {
    try_without(s, *failing + 1 + spared, current(s, 0) - *failing - 1 - spared);
    try_without(s, spared, *failing - spared);
  }
  for (int bit = nf_bit_width(current(s, 0) - 1) - 1; bit >= 0; bit--) {
    const int64_t size = (int64_t)1 << bit;
    try_without(s, current(s, 0) - size, size);
    if (!try_without(s, 0, size))
      try_without(s, 1, size);
  }
  for (int64_t i = current(s, 0) <= 64 ? current(s, 0) - 1 : -1; i >= 0; i--)
    try_without(s, i, 1);
}

void nf_shrink_params(nf_shrink *s) {
  const nf_op op = nf_shrink_input(s)->spec.op;
  if (nf_counts_its_outputs(op))
    shrink_outputs(s);
  for (int i = 0; nf_ops[op]->params[i].name; i++) {
    const nf_param *param = &nf_ops[op]->params[i];
    if (param->kind == NF_ELEMENT)
      shrink_element(s, i);
    if (param->kind != NF_SIZE)
      continue;
    shrink_size(s, i, param);
    for (int axis = 0; axis < nf_shrink_input(s)->spec.view.rank; axis++)
      shrink_with_dim(s, i, param->least, axis);
  }
}
