#include "harness/finding/traits.h"

#include "harness/case/limits.h"
#include "harness/search/witness.h"

nf_traits nf_traits_of(const nf_case *c) {
  const nf_input *input = nf_case_input(c);
  const nf_view *view = &input->spec.view;
  unsigned layout = nf_view_layout(view);
  for (int t = 0; t < NF_MOST_INPUT_TENSORS; t++)
    layout |= input->spec.layouts[t] ? NF_TAKES_STRIDES : 0;
  return (nf_traits){input->spec.op,       input->spec.dtype,       nf_view_length(view),
                     nf_view_slices(view), nf_input_classes(input), layout,
                     c->before > 0};
}

bool nf_same_preconditions(const nf_traits *a, const nf_traits *b) {
  return nf_same_family(a, b) && a->classes == b->classes && a->layout == b->layout &&
         a->has_history == b->has_history;
}

bool nf_needs_all_of(const nf_traits *a, const nf_traits *b) {
  return a->op == b->op && !(b->classes & ~a->classes) && a->layout == b->layout &&
         a->has_history == b->has_history &&
         (a->layout || (nf_is_near(a->length, b->length) && nf_is_near(a->rows, b->rows)));
}
