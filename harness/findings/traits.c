#include "harness/findings/traits.h"

#include "harness/case/limits.h"
#include "harness/case/values.h"

static unsigned class_of(const nf_format *f, nf_bits x) {
  _Alignas(8) unsigned char element[8];
  nf_store(f->size, element, 0, x);
  return nf_classes(f, element, 1);
}

nf_traits nf_traits_of(const nf_case *c) {
  const nf_input *input = nf_case_input(c);
  const nf_view *view = &input->spec.view;
  const nf_format *f = nf_spec_format(&input->spec);
  nf_traits traits = {input->spec.op,
                      input->spec.dtype,
                      nf_view_length(view),
                      nf_view_slices(view),
                      .layout = nf_view_layout(view),
                      .has_history = c->before > 0};
  if (input->mark_count < nf_view_count(view))
    traits.classes = class_of(f, input->fill);
  for (int64_t i = 0; i < input->mark_count; i++)
    traits.classes |= class_of(f, input->marks[i].bits);
  return traits;
}

bool nf_same_ingredients(const nf_traits *a, const nf_traits *b) {
  return a->classes == b->classes && a->layout == b->layout && a->has_history == b->has_history;
}
