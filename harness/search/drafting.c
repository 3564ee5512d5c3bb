#include "harness/search/drafting.h"

bool nf_try_input(nf_shrink *s, nf_input input) {
  nf_case c = nf_case_copy(&s->best->c);
  nf_input_free(&c.calls[s->which]);
  c.calls[s->which] = input;
  return nf_shrink_try_case(s, c);
}

static bool are_equal(const nf_draft *a, const nf_draft *b) {
  const nf_binding own = nf_binding_of(&a->spec);
  bool are = memcmp(a->spec.params, b->spec.params, sizeof a->spec.params) == 0 &&
             memcmp(a->spec.layouts, b->spec.layouts, sizeof a->spec.layouts) == 0 &&
             memcmp(&a->spec.view, &b->spec.view, sizeof a->spec.view) == 0;
  for (int t = 0; are && t < own.signature->input_count; t++)
    are = memcmp(a->numbers[t], b->numbers[t],
                 (size_t)nf_tensor_count(&own, t) * sizeof(nf_number)) == 0;
  return are;
}

bool nf_try_draft(nf_drafting *d, nf_draft proposal) {
  bool is_taken = false;
  if (!d->s->stopped && !nf_limits_refusal(&d->s->trial->setup->limits, &proposal.spec)) {
    nf_input input = nf_draft_input(&proposal);
    if (are_equal(&proposal, &d->best))
      nf_input_free(&input);
    else
      is_taken = nf_try_input(d->s, input);
  }
  nf_draft_free(is_taken ? &d->best : &proposal);
  d->best = is_taken ? proposal : d->best;
  return is_taken;
}
