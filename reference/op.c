#include "reference/op.h"

#include "reference/binding.h"

#include <stdlib.h>

const nf_op_row *nf_ops[NF_MOST_OPS];
const nf_rule *nf_rules[NF_MOST_RULES];
int nf_op_count, nf_rule_count;
nf_op nf_kernel_op;

// It takes its arguments, shapes and parameters from the op that it is called like. One with no
// reference of its own takes any dtype, and works along one axis.
static void take_form(nf_op_row *op) {
  static nf_family families[NF_MOST_OPS];
  const nf_op_row *like = nf_ops[nf_op_named(op->like)];
  const nf_family *f = like->family;
  op->arguments = like->arguments;
  memcpy(op->params, like->params, sizeof op->params);
  memcpy(op->extras, like->extras, sizeof op->extras);
  nf_family *own = &families[nf_op_named(op->name)];
  *own = (nf_family){op->family->name,      op->reference ? f->form : NF_ALONG_AXIS,
                     op->reference != NULL, true,
                     .shape = f->shape,     .refusal = f->refusal,
                     .draw = f->draw,       .fix = f->fix};
  op->family = own;
}

static void complete_arithmetic(nf_op_row *op) {
  nf_signature signature;
  nf_signature_error error;
  static nf_family layers;
  layers = op->reference && !op->like ? *op->family : layers;
  layers.is_for_floats = true;
  if (op->like)
    take_form(op);
  else if (op->reference)
    op->family = &layers;
  if (op->signature && !nf_signature_parse(op->signature, &signature, &error))
    abort();
  op->parsed = op->signature ? nf_signature_keep(&signature) : NULL;
}

__attribute__((constructor)) static void number_ops_and_rules(void) {
  for (const nf_family *const *family = nf_families; *family; family++) {
    for (nf_op_row *op = (*family)->ops; op->name; op++) {
      if (nf_op_count == NF_MOST_OPS)
        abort();
      op->family = *family;
      nf_ops[nf_op_count++] = op;
    }
    for (nf_rule *rule = (*family)->rules; rule && rule->key; rule++) {
      if (nf_rule_count == NF_MOST_RULES)
        abort();
      rule->slot = nf_rule_count;
      nf_rules[nf_rule_count++] = rule;
    }
  }
  for (nf_op op = 0; op < nf_op_count; op++)
    if (nf_is_arithmetic(op))
      complete_arithmetic((nf_op_row *)nf_ops[op]);
  nf_kernel_op = nf_op_named("kernel");
}

nf_op nf_op_named(const char *name) {
  nf_op op = nf_op_count - 1;
  while (op >= 0 && strcmp(nf_op_name(op), name) != 0)
    op--;
  return op;
}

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
