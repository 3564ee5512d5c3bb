// What a call's spec implies: the shapes of its other tensors, and whether its op takes it.
#include "reference/binding.h"

nf_view nf_output_view(const nf_spec *spec) {
  nf_view view = spec->view;
  if (nf_family_of(spec->op)->shape)
    nf_family_of(spec->op)->shape(spec, &view);
  nf_view_make_contiguous(&view);
  return view;
}

int64_t nf_output_count(const nf_spec *spec) {
  if (spec->op < NF_BASIC_COUNT) // a shortcut for the commonest
    return nf_view_slices(&spec->view);
  if (nf_has_named_sizes(spec->op))
    return (int64_t)nf_count_elements(spec, false);
  const nf_view view = nf_output_view(spec);
  return nf_view_count(&view);
}

nf_view nf_shown_view(nf_op op, nf_view view) {
  return nf_family_of(op)->form == NF_FLAT_ARRAY ? nf_view_part(&view, true) : view;
}

nf_spec nf_extra_spec(const nf_spec *spec, int which) {
  if (nf_has_named_sizes(spec->op)) {
    const nf_binding b = nf_binding_of(spec);
    return (nf_spec){NF_MAX, nf_held_dtype(spec, &b.signature->tensors[which]),
                     nf_tensor_view(&b, which)};
  }
  const nf_extra *extra = &nf_ops[spec->op]->extras[which];
  const int64_t count = extra->role == NF_PARTNERS || extra->role == NF_IDS
                            ? nf_view_count(&spec->view)
                            : nf_output_count(spec) + (extra->role == NF_BOUNDS);
  return (nf_spec){nf_op_is_max(spec->op) || nf_is_of_indices(extra) ? NF_MAX : NF_MIN,
                   nf_is_of_indices(extra) ? NF_I64 : spec->dtype, nf_view_of_rows(1, count)};
}

static const char *form_refusal(nf_op_form form, const nf_view *view) {
  const int axes = nf_bit_count(view->axes);
  if (form == NF_ALONG_AXIS && axes != 1)
    return "it works along one axis";
  if (form == NF_FLAT_ARRAY && (nf_view_slices(view) != 1 || !axes))
    return "it works on all elements at once";
  if (form == NF_PLANES && (axes != 2 || view->rank < 3 || !nf_view_reduces_last(view)))
    return "it works on the last two axes of three or more";
  return NULL;
}

const char *nf_spec_refusal(const nf_spec *spec) {
  const nf_op_row *op = nf_ops[spec->op];
  if (!nf_op_takes(spec->op, spec->dtype))
    return "it is for floats";
  if (nf_has_named_sizes(spec->op))
    return nf_binding_refusal(spec);
  const char *refusal = form_refusal(op->family->form, &spec->view);
  for (int i = 0; !refusal && op->params[i].name; i++)
    if (op->params[i].kind == NF_SIZE && spec->params[i] < op->params[i].least)
      refusal = "a parameter is below its least value";
  return refusal || !op->family->refusal ? refusal : op->family->refusal(spec);
}

void nf_spec_fit(nf_spec *spec) {
  const nf_family *family = nf_family_of(spec->op);
  if (family->form == NF_NAMED_SIZES)
    nf_fit_scalars(spec);
  if (family->form == NF_PLANES && spec->view.rank == 2 && spec->view.axes == 2) {
    const nf_view rows = spec->view;
    spec->view = (nf_view){3,
                           6,
                           {rows.shape[0], 1, rows.shape[1]},
                           {rows.strides[0], rows.shape[1] * rows.strides[1], rows.strides[1]},
                           rows.offset};
  }
  if (family->form == NF_FLAT_ARRAY && !form_refusal(NF_FLAT_ARRAY, &spec->view) &&
      nf_bit_count(spec->view.axes) < NF_MAX_RANK)
    spec->view = nf_view_as_row(nf_view_part(&spec->view, true));
  if (family->fit && !form_refusal(family->form, &spec->view) && nf_view_length(&spec->view))
    family->fit(spec);
}

void nf_spec_fix(nf_spec *spec, int64_t unit, int number) {
  if (nf_family_of(spec->op)->fix)
    nf_family_of(spec->op)->fix(spec, unit, number);
  nf_spec_fit(spec);
}
