#include "reference/binding.h"

#include <math.h>

// Where a call that has an `x` keeps a size that is neither `rows` nor `n`.
static int place_of(const nf_spec *spec, const char *name) {
  int i = 0;
  while (strcmp(nf_ops[spec->op]->params[i].name, name) != 0)
    i++;
  return i;
}

nf_binding nf_binding_of(const nf_spec *spec) {
  nf_binding b = {nf_signature_of(spec)};
  for (int i = 0; i < b.signature->param_count; i++) {
    const nf_declaration *d = &b.signature->params[i];
    const nf_format *f = &nf_formats[nf_held_dtype(spec, d)];
    b.params[i] =
        nf_has_named_sizes(spec->op)
            ? nf_to_double(f, (nf_bits)spec->params[i] & nf_all_bits(f))
            : (double)(strcmp(d->name, "rows") == 0 ? nf_view_slices(&spec->view)
                       : strcmp(d->name, "n") == 0  ? nf_view_length(&spec->view)
                                                    : spec->params[place_of(spec, d->name)]);
  }
  return b;
}

void nf_set_param(nf_spec *spec, int param, double value) {
  const nf_declaration *d = &nf_signature_of(spec)->params[param];
  const nf_format *f = &nf_formats[nf_held_dtype(spec, d)];
  const nf_bits bits = nf_nearest(f, value);
  if (nf_has_named_sizes(spec->op))
    spec->params[param] =
        (int64_t)(f->is_integer && nf_is_negative(f, bits) ? bits | ~nf_all_bits(f) : bits);
  else if (strcmp(d->name, "rows") == 0)
    spec->view = nf_view_of_rows((int64_t)value, nf_view_length(&spec->view));
  else if (strcmp(d->name, "n") == 0)
    spec->view = nf_view_of_rows(nf_view_slices(&spec->view), (int64_t)value);
  else
    spec->params[place_of(spec, d->name)] = (int64_t)value;
}

int nf_main_size(const nf_signature *s) {
  const int n = nf_param_named(s, "n");
  if (n >= 0 && s->params[n].is_dim)
    return n;
  for (const nf_declaration *t = s->tensors; t < s->tensors + s->tensor_count; t++)
    for (int d = t->rank - 1; d >= 0; d--)
      for (int i = 0; i < s->param_count; i++)
        if (nf_formula_uses(s, t->dims[d], i))
          return i;
  return -1;
}

double nf_count_elements(const nf_spec *spec, bool with_inputs) {
  const nf_binding b = nf_binding_of(spec);
  double count = 0;
  for (int t = 0; t < b.signature->tensor_count; t++)
    count += with_inputs || nf_is_output(b.signature, t) ? nf_tensor_count(&b, t) : 0;
  return count;
}

static bool is_in_domain(const nf_spec *spec, const nf_binding *b, int param) {
  const nf_declaration *d = &b->signature->params[param];
  return nf_domain_has(b, &d->domain, &nf_formats[nf_held_dtype(spec, d)], b->params[param]);
}

void nf_fit_scalars(nf_spec *spec) {
  nf_binding b = nf_binding_of(spec);
  const nf_signature *s = b.signature;
  for (int i = 0; i < 2 * s->param_count; i++) { // a bound may be another scalar, in any order
    const int param = i % s->param_count;
    const nf_domain *d = &s->params[param].domain;
    if (is_in_domain(spec, &b, param))
      continue;
    nf_set_param(spec, param,
                 d->kind == NF_LISTED     ? nf_evaluate(&b, d->singles[0])
                 : d->kind == NF_IN_RANGE ? fmin(fmax(b.params[param], nf_evaluate(&b, d->low)),
                                                 nf_evaluate(&b, d->high))
                                          : 1);
    b = nf_binding_of(spec);
  }
  const int main = nf_main_size(s);
  double others = 1;
  for (int i = 0; i < s->param_count; i++)
    others *= i != main && s->params[i].is_dim && !s->params[i].is_scalar ? b.params[i] : 1;
  const double length = main < 0 ? 1 : fmin(fmax(b.params[main], 1), 0x1p40);
  spec->view = nf_view_of_rows((int64_t)fmax(fmin(others, 0x1p40 / length), 1), (int64_t)length);
}

static const char *tensor_refusal(const nf_spec *spec, const nf_binding *b, int tensor) {
  const nf_declaration *t = &b->signature->tensors[tensor];
  const nf_domain *d = &t->domain;
  const nf_format *f = &nf_formats[nf_held_dtype(spec, t)];
  const double count = nf_tensor_count(b, tensor), low = nf_evaluate(b, d->low),
               high = nf_evaluate(b, d->high);
  if (!(count >= 1 && count <= 0x1p40))
    return count >= 1 ? "a tensor has more than 2^40 elements" : "a tensor has a dim below 1";
  if ((d->kind == NF_IN_RANGE || d->kind == NF_OFFSETS) && !(low <= high))
    return "an input's range is empty";
  nf_bits unused;
  if (f->is_integer && (b->signature->terms[d->high].kind != '#' || d->kind == NF_OFFSETS) &&
      !nf_from_double(f, high, &unused))
    return "an input's range does not fit its type";
  if (d->kind == NF_OFFSETS && t->rank && nf_evaluate(b, t->dims[t->rank - 1]) < 2)
    return "offsets have fewer than two entries";
  const double values = d->kind == NF_LISTED ? d->single_count
                        : f->is_integer && d->kind != NF_ANY_VALUE
                            ? high - low + 1
                            : ldexp(1, 8 * f->size - 3 * !f->is_integer);
  return d->is_distinct && values < count ? "a distinct input has too few values to choose from"
                                          : NULL;
}

const char *nf_binding_refusal(const nf_spec *spec) {
  const nf_binding b = nf_binding_of(spec);
  const nf_signature *s = b.signature;
  for (int i = 0; i < s->param_count; i++) {
    if (!is_in_domain(spec, &b, i))
      return "a scalar is outside its domain";
    if (s->params[i].is_dim && !s->params[i].is_scalar && b.params[i] < 1)
      return "a size is below 1";
    if (s->params[i].unit && fmod(b.params[i], nf_evaluate(&b, s->params[i].unit)) != 0)
      return "a size is no multiple of what divides it";
  }
  const char *refusal = NULL;
  for (int t = 0; t < s->tensor_count && !refusal; t++)
    refusal = tensor_refusal(spec, &b, t);
  return refusal;
}
