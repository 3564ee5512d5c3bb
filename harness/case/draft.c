#include "harness/case/draft.h"

#include "harness/base/util.h"

static nf_draft new_draft(const nf_spec *spec) {
  const nf_binding b = nf_binding_of(spec);
  nf_draft d = {*spec};
  for (int t = 0; t < b.signature->input_count; t++)
    d.numbers[t] = nf_alloc((size_t)nf_tensor_count(&b, t) * sizeof(nf_number));
  return d;
}

nf_values nf_draft_values(const nf_draft *d, const nf_binding *b, int tensor) {
  nf_values v = nf_values_of(&d->spec, b, tensor);
  v.numbers = d->numbers[tensor];
  return v;
}

nf_draft nf_draft_of(const nf_input *input) {
  nf_draft d = new_draft(&input->spec);
  nf_arrays arrays = nf_arrays_of(input);
  d.spec.view = nf_view_of_rows(nf_view_slices(&d.spec.view), nf_view_length(&d.spec.view));
  const nf_binding b = nf_binding_of(&d.spec);
  for (int t = 0; t < b.signature->input_count; t++) {
    const nf_values v = nf_draft_values(&d, &b, t);
    nf_load_numbers(v.format, arrays.values[nf_first_part(&d.spec) + t], v.count, v.numbers);
  }
  nf_arrays_free(&arrays);
  return d;
}

nf_draft nf_draft_copy(const nf_draft *from) { return nf_draft_repeated(from, &from->spec); }

nf_input nf_draft_input(nf_draft *d) {
  const nf_binding b = nf_binding_of(&d->spec);
  const nf_arrays arrays = nf_arrays_new(&d->spec);
  for (int t = 0; t < b.signature->input_count; t++) {
    const nf_values v = nf_draft_values(d, &b, t);
    void *elements = arrays.values[nf_first_part(&d->spec) + t];
    nf_fit_to_domain(&v);
    nf_store_numbers(v.format, v.numbers, v.count, elements);
    nf_load_numbers(v.format, elements, v.count, v.numbers);
  }
  return nf_input_from_arrays(&d->spec, &arrays);
}

void nf_draft_free(nf_draft *d) {
  for (int t = 0; t < NF_MOST_INPUT_TENSORS; t++)
    free(d->numbers[t]);
}

// Along one dim, each block of `block` old elements loses a span, and the rest may repeat.
typedef struct {
  int64_t block;
  nf_span cut;
} dim_map;

static void copy_mapped(const nf_view *from, const nf_view *to, const dim_map *maps, int d,
                        const nf_number *old, nf_number *new) {
  if (d == to->rank) {
    *new = *old;
    return;
  }
  const int64_t kept = nf_max(maps[d].block - maps[d].cut.size, 1);
  for (int64_t i = 0; i < to->shape[d]; i++) {
    const int64_t within = i % kept, at = i / kept * maps[d].block + within +
                                          (within < maps[d].cut.start ? 0 : maps[d].cut.size);
    copy_mapped(from, to, maps, d + 1, old + at % from->shape[d] * from->strides[d],
                new + i * to->strides[d]);
  }
}

// In a dim such as `2 * d`, the size that is cut is that of each block.
static dim_map map_of(const nf_binding *b, nf_formula dim, int64_t old, int64_t new, int param,
                      nf_span cut) {
  const nf_term *t = &b->signature->terms[dim], *right = &b->signature->terms[t->right];
  if (param < 0 || new >= old)
    return (dim_map){old};
  const int64_t size = (int64_t)b->params[param];
  if (t->kind == '*' && right->kind == 'p' && right->left == param)
    return (dim_map){size, cut};
  const bool is_shifted = old - new == cut.size;
  return (dim_map){
      old,
      {nf_min(is_shifted ? cut.start : (int64_t)((double)cut.start * (double)old / (double)size),
              new),
       old - new}};
}

static nf_draft mapped(const nf_draft *from, const nf_spec *spec, int param, nf_span cut) {
  const nf_binding before = nf_binding_of(&from->spec), after = nf_binding_of(spec);
  const nf_draft to = new_draft(spec);
  for (int t = 0; t < NF_MOST_TENSORS && to.numbers[t]; t++) {
    const nf_view old = nf_tensor_view(&before, t), new = nf_tensor_view(&after, t);
    dim_map maps[NF_MAX_RANK] = {0};
    for (int d = 0; d < old.rank; d++)
      maps[d] = map_of(&before, before.signature->tensors[t].dims[d], old.shape[d], new.shape[d],
                       param, cut);
    if (memcmp(old.shape, new.shape, sizeof old.shape) == 0)
      memcpy(to.numbers[t], from->numbers[t], (size_t)nf_view_count(&old) * sizeof(nf_number));
    else
      copy_mapped(&old, &new, maps, 0, from->numbers[t], to.numbers[t]);
  }
  return to;
}

nf_draft nf_draft_repeated(const nf_draft *from, const nf_spec *spec) {
  return mapped(from, spec, -1, (nf_span){0});
}

bool nf_draft_cut(const nf_draft *from, int param, nf_span cut, nf_draft *to) {
  nf_spec spec = from->spec;
  nf_set_param(&spec, param, nf_binding_of(&spec).params[param] - (double)cut.size);
  nf_spec_fit(&spec);
  const nf_binding b = nf_binding_of(&spec);
  if (nf_spec_refusal(&spec) ||
      b.params[param] != nf_binding_of(&from->spec).params[param] - (double)cut.size)
    return false;
  *to = mapped(from, &spec, param, cut);
  for (int t = 0; t < b.signature->input_count; t++) {
    const nf_values v = nf_draft_values(to, &b, t);
    const bool counts_along =
        v.format->is_integer && nf_formula_uses(b.signature, v.domain->high, param);
    for (nf_number *x = v.numbers; counts_along && x < v.numbers + v.count; x++)
      x->whole = x->whole > cut.start ? nf_max(x->whole - cut.size, cut.start) : x->whole;
  }
  return true;
}
