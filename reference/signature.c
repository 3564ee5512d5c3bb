#include "reference/signature.h"

#include "reference/sizes.h"

#include <math.h>
#include <stdlib.h>

typedef struct kept {
  struct kept *next;
  nf_signature signature;
} kept;
static kept *_Atomic first_kept;

const nf_signature *nf_signature_with_id(uint32_t id) {
  const kept *k = first_kept;
  while (k && k->signature.id != id)
    k = k->next;
  return k ? &k->signature : NULL;
}

const nf_signature *nf_signature_keep(const nf_signature *signature) {
  const nf_signature *known = nf_signature_with_id(signature->id);
  if (known)
    return known;
  kept *k = malloc(sizeof *k);
  if (!k)
    abort();
  *k = (kept){first_kept, *signature};
  first_kept = k;
  return &k->signature;
}

int nf_param_named(const nf_signature *s, const char *name) {
  int i = s->param_count - 1;
  while (i >= 0 && strcmp(s->params[i].name, name) != 0)
    i--;
  return i;
}

const nf_declaration *nf_first_of_type_t(const nf_signature *s) {
  for (const nf_declaration *d = s->tensors; d < s->tensors + s->input_count; d++)
    if (d->type == NF_TYPE_T)
      return d;
  return NULL;
}

bool nf_is_output(const nf_signature *s, int tensor) {
  return memchr(s->outputs, tensor, (size_t)s->output_count) != NULL;
}

bool nf_have_same_formula(const nf_signature *a, nf_formula of_a, const nf_signature *b,
                          nf_formula of_b) {
  const nf_term *s = &a->terms[of_a], *t = &b->terms[of_b];
  if (s->kind != t->kind || !s->kind || s->kind == '#')
    return s->kind == t->kind && s->number == t->number;
  return s->kind == 'p' ? s->left == t->left
                        : nf_have_same_formula(a, s->left, b, t->left) &&
                              nf_have_same_formula(a, s->right, b, t->right);
}

bool nf_formula_uses(const nf_signature *s, nf_formula formula, int param) {
  const nf_term *t = &s->terms[formula];
  if (!formula || t->kind == '#' || t->kind == 'p')
    return t->kind == 'p' && t->left == param;
  return nf_formula_uses(s, t->left, param) || nf_formula_uses(s, t->right, param);
}

static bool are_alike(const nf_signature *a, const nf_declaration *d, const nf_signature *b,
                      const nf_declaration *e) {
  bool are = strcmp(d->name, e->name) == 0 && d->type == e->type && d->rank == e->rank;
  for (int i = 0; are && i < d->rank; i++)
    are = nf_have_same_formula(a, d->dims[i], b, e->dims[i]);
  return are;
}

bool nf_have_same_arguments(const nf_signature *a, const nf_signature *b) {
  bool have = a->param_count == b->param_count && a->input_count == b->input_count &&
              a->tensor_count == b->tensor_count;
  for (int i = 0; have && i < a->param_count; i++)
    have = are_alike(a, &a->params[i], b, &b->params[i]);
  for (int i = 0; have && i < a->input_count; i++)
    have = are_alike(a, &a->tensors[i], b, &b->tensors[i]);
  return have;
}

double nf_evaluate(const nf_binding *b, nf_formula formula) {
  const nf_term *t = &b->signature->terms[formula];
  if (!formula || t->kind == '#' || t->kind == 'p')
    return t->kind == 'p' ? b->params[t->left] : t->number;
  const double x = nf_evaluate(b, t->left), y = nf_evaluate(b, t->right);
  return t->kind == '+'   ? x + y
         : t->kind == '-' ? x - y
         : t->kind == '*' ? x * y
         : t->kind == '/' ? x / y
                          : floor(x / y);
}

nf_view nf_tensor_view(const nf_binding *b, int tensor) {
  const nf_declaration *d = &b->signature->tensors[tensor];
  nf_view view = {d->rank, d->rank ? 1U << (d->rank - 1) : 0};
  for (int i = 0; i < d->rank; i++)
    view.shape[i] = (int64_t)fmin(fmax(nf_evaluate(b, d->dims[i]), 0), 0x1p40);
  nf_view_make_contiguous(&view);
  return view;
}

double nf_tensor_count(const nf_binding *b, int tensor) {
  const nf_declaration *d = &b->signature->tensors[tensor];
  double count = 1;
  for (int i = 0; i < d->rank; i++)
    count *= fmax(nf_evaluate(b, d->dims[i]), 0);
  return count;
}

static double rounded(const nf_format *f, double x) {
  return isnan(x) ? x : nf_to_double(f, nf_nearest(f, x));
}

bool nf_is_single(const nf_binding *b, const nf_domain *d, const nf_format *f, double x) {
  for (int i = 0; i < d->single_count; i++) {
    const double single = rounded(f, nf_evaluate(b, d->singles[i]));
    if (single == x || (isnan(single) && isnan(x)))
      return true;
  }
  return false;
}

bool nf_domain_has(const nf_binding *b, const nf_domain *d, const nf_format *f, double x) {
  if (nf_is_single(b, d, f, x))
    return true;
  if (d->is_finite && !isfinite(x))
    return false;
  switch (d->kind) {
  case NF_ANY_VALUE:
    return true;
  case NF_LISTED:
    return false;
  case NF_SHARES_OF_ONE:
    return x >= 0 && x <= 1;
  case NF_LOG_SHARES:
    return x <= 0;
  default: // an integer's range may be empty, which rounding would hide
    return f->is_integer ? x >= nf_evaluate(b, d->low) && x <= nf_evaluate(b, d->high)
                         : x >= rounded(f, nf_evaluate(b, d->low)) &&
                               x <= rounded(f, nf_evaluate(b, d->high));
  }
}
