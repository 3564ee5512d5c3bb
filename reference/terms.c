#include "reference/terms.h"

#include "reference/values.h"

#include <math.h>

// Whether every output has the input's first dim as its own, so that its rows are apart.
static bool has_rows_apart(const nf_signature *s, const nf_declaration *input) {
  bool has = input->rank > 1;
  for (const uint8_t *t = s->outputs; has && t < s->outputs + s->output_count; t++)
    has = nf_have_same_formula(s, input->dims[0], s, s->tensors[*t].dims[0]);
  return has;
}

double nf_terms_by_shape(const nf_evaluation *e) {
  const nf_signature *s = e->binding.signature;
  double terms = 1, fewest = INFINITY;
  for (int i = 0; i < s->output_count; i++)
    fewest = fmin(fewest, fmax((double)e->counts[s->outputs[i]], 1));
  for (int t = 0; t < s->input_count; t++) {
    terms = fmax(terms, (double)e->counts[t] / fewest);
    for (int d = has_rows_apart(s, &s->tensors[t]); d < s->tensors[t].rank; d++)
      terms = fmax(terms, nf_evaluate(&e->binding, s->tensors[t].dims[d]));
  }
  return terms;
}

static bool is_free_float(const nf_rounding *r, int t) {
  return !r->exact.formats[t]->is_integer &&
         r->exact.binding.signature->tensors[t].domain.kind == NF_ANY_VALUE;
}

static bool run_with(nf_rounding *r, int t, int64_t at, nf_number x) {
  nf_rounding_copy_inputs(r);
  r->near.inputs[t][at] = x;
  return nf_rounding_evaluate_near(r, false);
}

// A norm over several dims has as many terms as the outputs that one input reaches.
static double count_reached(nf_rounding *r, const nf_suspect *s) {
  const nf_signature *g = r->exact.binding.signature;
  const int64_t count = r->exact.counts[s->tensor];
  int t = 0;
  while (t < g->input_count &&
         (r->exact.counts[t] != count || g->tensors[t].rank < 2 || !is_free_float(r, t)))
    t++;
  if (t == g->input_count || r->exact.formats[s->tensor]->is_integer ||
      !run_with(r, t, s->at, (nf_number){.real = NAN}))
    return 0;
  double reached = 0;
  for (int64_t i = 0; i < count; i++)
    reached += r->near.outputs[s->tensor][i].whole != NF_DECLINED &&
               isnan(r->near.outputs[s->tensor][i].real) &&
               isfinite(r->exact.outputs[s->tensor][i].real);
  return reached;
}

// Whether `x` in the middle of an input changes some outputs, and no more than a broadcast would.
// An output that is NaN already may be hiding a change, so it counts as one.
static bool reaches_only_its_own(nf_rounding *r, int t, nf_number x) {
  const nf_signature *g = r->exact.binding.signature;
  if (!run_with(r, t, r->exact.counts[t] / 2, x))
    return false;
  int64_t total = 0;
  for (const uint8_t *o = g->outputs; o < g->outputs + g->output_count; o++) {
    int64_t changed = 0;
    for (int64_t i = 0; i < r->exact.counts[*o]; i++)
      changed += r->near.outputs[*o][i].whole != r->exact.outputs[*o][i].whole ||
                 (!r->exact.formats[*o]->is_integer && isnan(r->exact.outputs[*o][i].real));
    if (changed > r->exact.counts[*o] / r->exact.counts[t])
      return false;
    total += changed;
  }
  return total > 0;
}

// A reference may pass over a NaN or an infinity, but hardly both. An input with a domain gets
// another of its own values.
static bool is_read_once(nf_rounding *r, int t) {
  if (is_free_float(r, t))
    return reaches_only_its_own(r, t, (nf_number){.real = NAN}) &&
           reaches_only_its_own(r, t, (nf_number){.real = INFINITY});
  const nf_number *x = r->exact.inputs[t], *last = x + r->exact.counts[t] - 1;
  while (x < last && x->whole == r->exact.inputs[t][r->exact.counts[t] / 2].whole)
    x++;
  return reaches_only_its_own(r, t, *x);
}

// An angle that is computed from an index has an error that grows with the dim, as a sum's does.
// If there is none, reversing the inputs just reverses the outputs.
static bool ignores_places(nf_rounding *r) {
  const nf_signature *g = r->exact.binding.signature;
  for (int t = 0; t < g->input_count; t++)
    for (int64_t i = 0, n = r->exact.counts[t]; i < n; i++)
      r->near.inputs[t][i] = r->exact.inputs[t][n - 1 - i];
  if (!nf_rounding_evaluate_near(r, false))
    return false;
  for (const uint8_t *o = g->outputs; o < g->outputs + g->output_count; o++)
    for (int64_t i = 0, n = r->exact.counts[*o]; i < n; i++) {
      const nf_number a = r->exact.outputs[*o][i], b = r->near.outputs[*o][n - 1 - i];
      if (a.whole != b.whole && (r->exact.formats[*o]->is_integer ||
                                 !(fabs(a.real - b.real) <= r->floor * (1 + fabs(a.real)))))
        return false;
    }
  return true;
}

static bool is_elementwise(nf_rounding *r) {
  const nf_signature *g = r->exact.binding.signature;
  for (int t = 0; t < g->input_count; t++)
    if (!r->exact.counts[t] || nf_ties_elements(&g->tensors[t].domain))
      return false;
  for (int t = 0; t < g->input_count; t++)
    if (r->exact.counts[t] > 1 && !is_read_once(r, t))
      return false;
  return ignores_places(r);
}

double nf_terms_by_reference(nf_rounding *r) {
  if (r->terms > NF_FEW_TERMS && is_elementwise(r))
    return 1;
  return fmax(r->terms, count_reached(r, r->suspects));
}
