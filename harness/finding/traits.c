#include "harness/finding/traits.h"

#include "harness/case/limits.h"

nf_traits nf_traits_of(const nf_case *c) {
  const nf_input *input = nf_case_input(c);
  const nf_view *view = &input->spec.view;
  return (nf_traits){input->spec.op,       input->spec.dtype,       nf_view_length(view),
                     nf_view_slices(view), nf_input_classes(input), nf_view_layout(view),
                     c->before > 0};
}

bool nf_same_preconditions(const nf_traits *a, const nf_traits *b) {
  return nf_same_family(a, b) && a->classes == b->classes && a->layout == b->layout &&
         a->has_history == b->has_history;
}
