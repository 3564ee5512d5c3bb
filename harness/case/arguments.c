#include "harness/case/arguments.h"

#include <stdio.h>

const char *const nf_named_layouts[] = {"contiguous",  "padded-rows", "transposed",
                                        "every-other", "unaligned",   NULL};

nf_view nf_view_with_layout(nf_view view, nf_named_layout layout) {
  int64_t step = layout == NF_EVERY_OTHER ? 2 : 1;
  for (int k = 0; k < view.rank; k++) {
    const int d = layout == NF_TRANSPOSED ? k : view.rank - 1 - k;
    view.strides[d] = step;
    step *= view.shape[d] + (layout == NF_PADDED_ROWS && !k ? nf_min(view.shape[d], 16) : 0);
  }
  view.offset = layout == NF_UNALIGNED;
  return view;
}

static void add_tensor(nf_arguments *a, const char *name, nf_dtype dtype, int part, int declared,
                       const nf_view *view) {
  a->tensors[a->tensor_count++] = (nf_tensor){
      name,     dtype, false,
      part < 0, part,  declared,
      *view,    0,     nf_max(nf_view_span(view) - view->offset, 0) * nf_formats[dtype].size};
}

static nf_scalar *add_scalar(nf_arguments *a, const char *name, nf_dtype dtype, int64_t bits,
                             bool is_implied) {
  nf_scalar *s = &a->scalars[a->scalar_count++];
  *s = (nf_scalar){"", dtype, false, is_implied, bits};
  memcpy(s->name, name, strlen(name));
  return s;
}

static void add_named(const nf_spec *spec, nf_types types, nf_arguments *a) {
  const nf_binding b = nf_binding_of(spec);
  const nf_signature *s = b.signature;
  for (int i = 0; i < s->param_count; i++)
    add_scalar(a, s->params[i].name, nf_dtype_of(&s->params[i], types), spec->params[i],
               !s->params[i].is_scalar)
        ->is_bool = s->params[i].is_bool;
  for (int t = 0; t < s->tensor_count; t++) {
    const nf_declaration *d = &s->tensors[t];
    const nf_view view = nf_view_with_layout(nf_tensor_view(&b, t),
                                             d->is_strided ? spec->layouts[t] : NF_CONTIGUOUS);
    add_tensor(a, d->name, nf_dtype_of(d, types), t < s->input_count ? 1 + t : -1, t, &view);
    a->tensors[t].is_bool = d->is_bool;
    a->tensors[t].is_output = nf_is_output(s, t);
    for (int i = 0; d->is_strided && i < d->rank; i++)
      sprintf(add_scalar(a, "", NF_I64, view.strides[i], true)->name, "%s_stride%d", d->name, i);
  }
  add_scalar(a, "repro_elements", NF_I64, (int64_t)nf_count_elements(spec, true), true);
}

static void add_around_x(const nf_spec *spec, nf_types types, nf_arguments *a) {
  const nf_op_row *op = nf_ops[spec->op];
  const nf_signature *s = op->parsed;
  const nf_view x = nf_shown_view(spec->op, spec->view),
                outputs = nf_shown_view(spec->op, nf_output_view(spec));
  add_tensor(a, "value", s ? nf_dtype_of(&s->tensors[*s->outputs], types) : spec->dtype, -1,
             s ? *s->outputs : -1, &outputs);
  add_tensor(a, "index", types.index, -1, -1, &outputs);
  if (spec->op >= NF_BASIC_COUNT && !(op->outputs & NF_INDEX_OUTPUT))
    a->tensors[NF_INDEX_TENSOR].bytes = 0;
  add_tensor(a, "x", spec->dtype, 0, s ? 0 : -1, &x);
  for (int i = 0; op->extras[i].name; i++) {
    const nf_spec extra = nf_extra_spec(spec, i);
    nf_view own = op->extras[i].role == NF_PARTNERS ? x : nf_view_part(&extra.view, true);
    nf_view_make_contiguous(&own);
    add_tensor(a, op->extras[i].name, nf_is_of_indices(&op->extras[i]) ? types.index : spec->dtype,
               1 + i, s ? 1 + i : -1, &own);
  }
  for (int i = 0; op->params[i].name; i++)
    add_scalar(a, op->params[i].name, op->params[i].kind == NF_ELEMENT ? spec->dtype : NF_I64,
               spec->params[i], op->params[i].kind == NF_IMPLIED);
  add_scalar(a, "rows", NF_I64, nf_view_slices(&spec->view), true);
  add_scalar(a, "n", NF_I64, nf_view_length(&spec->view), true);
  add_scalar(a, "is_max", NF_I32, op->is_max, true);
}

void nf_arguments_of(const nf_spec *spec, nf_types types, nf_arguments *a) {
  a->tensor_count = a->scalar_count = 0;
  (nf_has_named_sizes(spec->op) ? add_named : add_around_x)(spec, types, a);
}

const nf_tensor *nf_output_tensor(const nf_arguments *a, int declared) {
  const nf_tensor *t = a->tensors;
  while (t + 1 < a->tensors + a->tensor_count && (t->declared != declared || !t->is_output))
    t++;
  return t;
}
