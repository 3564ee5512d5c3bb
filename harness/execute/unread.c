#include "harness/execute/unread.h"

#include <math.h>

enum { MOST_RUNS = 24, MOST_ELEMENTS = 1 << 16 };

typedef struct {
  int tensor;
  int64_t start, count;
} span;

// An output that is NaN already would hide a read.
static bool are_results_numbers(const nf_rounding *r) {
  const nf_signature *s = r->exact.binding.signature;
  for (const uint8_t *t = s->outputs; t < s->outputs + s->output_count; t++)
    for (int64_t i = 0; !r->exact.formats[*t]->is_integer && i < r->exact.counts[*t]; i++)
      if (isnan(r->exact.outputs[*t][i].real) && r->exact.outputs[*t][i].whole != NF_DECLINED)
        return false;
  return true;
}

static bool try_span(nf_rounding *r, span p) {
  const nf_signature *s = r->exact.binding.signature;
  nf_rounding_copy_inputs(r);
  for (int64_t i = p.start; i < p.start + p.count; i++)
    r->near.inputs[p.tensor][i].real = NAN;
  bool is_unread = nf_rounding_evaluate_near(r, false);
  for (const uint8_t *t = s->outputs; is_unread && t < s->outputs + s->output_count; t++)
    is_unread = memcmp(r->near.outputs[*t], r->exact.outputs[*t],
                       (size_t)r->exact.counts[*t] * sizeof(nf_number)) == 0;
  for (int64_t i = p.start; is_unread && i < p.start + p.count; i++)
    r->exact.inputs[p.tensor][i].real = NAN;
  return is_unread;
}

// Spans are halved, breadth first, at the edges of rows. The later half goes first, since lengths
// cut off ends.
void nf_fill_unread(nf_rounding *r) {
  const nf_binding *b = &r->exact.binding;
  span queue[2 * MOST_RUNS + NF_MOST_INPUT_TENSORS];
  int count = 0;
  bool may_skip = false; // an integer may say where to read; or else a size cuts off an end
  for (int i = 0; i < b->signature->param_count; i++)
    may_skip |= b->signature->params[i].is_scalar && !nf_is_fixed(&b->signature->params[i].domain);
  for (int t = 0; t < b->signature->input_count; t++) {
    may_skip |= r->exact.formats[t]->is_integer;
    if (!r->exact.formats[t]->is_integer && r->exact.counts[t] <= MOST_ELEMENTS &&
        nf_domain_has(b, &b->signature->tensors[t].domain, r->exact.formats[t], NAN))
      queue[count++] = (span){t, 0, r->exact.counts[t]};
  }
  for (int i = 0; !may_skip && !r->is_reference_built_in && i < count; i++)
    may_skip = queue[i].count && try_span(r, (span){queue[i].tensor, queue[i].count - 1, 1});
  for (int next = 0; may_skip && next < count && next < MOST_RUNS && are_results_numbers(r);
       next++) {
    const span p = queue[next];
    const nf_view view = nf_tensor_view(b, p.tensor);
    if (try_span(r, p) || p.count == 1)
      continue;
    int64_t unit = 1;
    for (int d = view.rank - 1; d >= 0 && unit * view.shape[d] < p.count; d--)
      unit *= view.shape[d];
    const int64_t half = nf_max(p.count / unit / 2, 1) * unit;
    queue[count++] = (span){p.tensor, p.start + half, p.count - half};
    queue[count++] = (span){p.tensor, p.start, half};
  }
}
