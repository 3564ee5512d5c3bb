#include "reference/repeated.h"

#include <math.h>
#include <stdlib.h>

// The memory that a reference is called through has room for this many times a call's elements.
enum { MOST_GROWTH = 4 };
// A norm fixes two things of a row, its mean and its size, so it leaves nothing of so short a one.
enum { LONGEST_REPEATED = 2 };

// The place in `to` of an element of `from`. Where a dim is doubled, that is its first copy.
static int64_t place_in(const nf_view *to, const nf_view *from, int64_t at) {
  int64_t place = 0;
  for (int d = from->rank - 1; d >= 0; at /= from->shape[d--])
    place += at % from->shape[d] * (to->shape[d] / from->shape[d]) * to->strides[d];
  return place;
}

static void repeat_input(nf_rounding *r, int t, double nudge) {
  const nf_binding *b = &r->near.binding;
  const nf_domain *domain = &b->signature->tensors[t].domain;
  const nf_format *f = r->exact.formats[t];
  const nf_view once = nf_tensor_view(&r->exact.binding, t), twice = nf_tensor_view(b, t);
  for (int64_t i = 0; i < r->near.counts[t]; i++) {
    int64_t at = 0;
    for (int64_t d = once.rank - 1, rest = i; d >= 0; rest /= twice.shape[d--])
      at += rest % twice.shape[d] / (twice.shape[d] / once.shape[d]) * once.strides[d];
    nf_number x = r->exact.inputs[t][at];
    if (nudge && place_in(&twice, &once, at) != i) {
      const double less = x.real * (1 - nudge), more = x.real * (1 + nudge);
      x.real = nf_may_move(b, domain, f, x.real, less)   ? less
               : nf_may_move(b, domain, f, x.real, more) ? more
                                                         : x.real;
    }
    r->near.inputs[t][i] = x;
  }
}

static bool run_repeated(nf_rounding *r, bool is_nudged) {
  if (!nf_rounding_evaluate_near(r, false))
    return false;
  nf_view once, twice;
  int tensor = -1;
  NF_FOR_SUSPECTS(s, r) {
    if (s->tensor != tensor) {
      tensor = s->tensor;
      once = nf_tensor_view(&r->exact.binding, tensor);
      twice = nf_tensor_view(&r->near.binding, tensor);
    }
    const nf_number got = r->near.outputs[tensor][place_in(&twice, &once, s->at)];
    s->earlier = is_nudged ? s->earlier : got;
    const double spread = fabs(got.real - s->earlier.real);
    // What repeating changes must be small beside what the nudge does.
    if (!r->exact.formats[tensor]->is_integer && isfinite(spread) &&
        fabs(s->earlier.real - nf_exact_of(r, s).real) <= spread / 4)
      s->spread = fmax(s->spread, spread);
  }
  return true;
}

// One input is nudged at a time, so that the nudges of two cannot cancel.
static void nudge_each_input(nf_rounding *r) {
  const int count = r->exact.binding.signature->input_count;
  for (int t = 0; t < count; t++)
    repeat_input(r, t, 0);
  if (!run_repeated(r, false))
    return;
  for (int t = 0; t < count; t++) {
    if (r->exact.formats[t]->is_integer || r->near.counts[t] == r->exact.counts[t])
      continue;
    repeat_input(r, t, fmin(r->nudge, NF_MOST_NUDGE));
    run_repeated(r, true);
    repeat_input(r, t, 0);
  }
}

// Whether each dim is a whole multiple of its own, and no input's elements are tied together.
static bool can_repeat(const nf_binding *once, const nf_binding *twice) {
  const nf_signature *g = once->signature;
  double growth = 0;
  for (int t = 0; t < g->tensor_count; t++) {
    const nf_view a = nf_tensor_view(once, t), b = nf_tensor_view(twice, t);
    for (int d = 0; d < a.rank; d++)
      if (!a.shape[d] || !b.shape[d] || b.shape[d] % a.shape[d])
        return false;
    if (nf_view_count(&b) > nf_view_count(&a) && nf_ties_elements(&g->tensors[t].domain))
      return false;
    growth += nf_tensor_count(twice, t) - MOST_GROWTH * nf_tensor_count(once, t);
  }
  return growth <= 0;
}

static void repeat_size(nf_rounding *r, int param) {
  nf_spec spec = *r->exact.spec;
  nf_set_param(&spec, param, 2 * r->exact.binding.params[param]);
  nf_spec_fit(&spec);
  const nf_binding b = nf_binding_of(&spec);
  if (nf_spec_refusal(&spec) || !can_repeat(&r->exact.binding, &b))
    return;
  const nf_evaluation own = r->near;
  r->near.spec = &spec;
  r->near.binding = b;
  for (int t = 0; t < b.signature->tensor_count; t++)
    r->near.counts[t] = (int64_t)nf_tensor_count(&b, t);
  nf_number *numbers = malloc((size_t)nf_numbers_in(&r->near) * sizeof *numbers);
  if (!numbers)
    abort();
  nf_place_numbers(&r->near, numbers);
  nudge_each_input(r);
  free(numbers);
  r->near = own;
}

void nf_spread_by_repeating(nf_rounding *r) {
  const nf_binding *b = &r->exact.binding;
  for (int i = 0; !r->exact.choice && i < b->signature->param_count; i++)
    if (b->signature->params[i].is_dim && b->params[i] <= LONGEST_REPEATED)
      repeat_size(r, i);
}
