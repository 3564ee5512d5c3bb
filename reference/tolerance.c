#include "reference/tolerance.h"

#include "reference/terms.h"
#include "reference/values.h"

#include <float.h>
#include <math.h>

static const nf_signature *signature_of(const nf_rounding *r) { return r->exact.binding.signature; }

void nf_rounding_set_units(nf_rounding *r) {
  const nf_evaluation *e = &r->exact;
  double unit = r->uses_tf32 ? 0x1p-11 : 0, tiny = 0;
  for (int t = 0; t < signature_of(r)->tensor_count; t++) {
    const nf_format *f = e->formats[t];
    if (f->is_integer)
      continue;
    // Eight bits are for storage: no kernel computes in them.
    unit = fmax(unit, f->size == 1 ? 0x1p-24 : ldexp(0.5, -f->mantissa));
    tiny = fmax(tiny, f->size == 8 ? DBL_MIN : f == &nf_formats[NF_F16] ? 0x1p-24 : FLT_MIN);
  }
  const double step = unit == 0x1p-53 ? 0x1p-52 : 0x1p-24, terms = nf_terms_by_shape(e);
  r->terms = terms;
  r->headroom = fmax(256, 2 * terms);
  r->floor = 8 * step;
  r->nudge = fmax(
      unit, nf_nudge_of_terms(r, r->is_reference_built_in ? terms : fmin(terms, NF_FEW_TERMS)));
  r->tiny = tiny * sqrt(terms);
}

void nf_rounding_measure(nf_rounding *r) {
  const nf_evaluation *e = &r->exact;
  nf_rounding_set_units(r);
  r->classes = 0;
  r->has_scales = false;
  for (int t = 0; t < signature_of(r)->input_count; t++) {
    r->largest[t] = 0;
    for (int64_t i = 0; !e->formats[t]->is_integer && i < e->counts[t]; i++) {
      const double size = fabs(e->inputs[t][i].real);
      r->classes |=
          size >= NF_LEAST_ORDINARY && size <= NF_MOST_ORDINARY ? 0 : nf_arithmetic_class(size);
      r->largest[t] = size > r->largest[t] && size < INFINITY ? size : r->largest[t];
    }
  }
  for (int i = 0; i < signature_of(r)->param_count; i++)
    r->classes |= nf_arithmetic_class(e->binding.params[i]) & ~(unsigned)NF_HOLDS_MAGNITUDE;
}

static int64_t first_dim(const nf_rounding *r, int tensor) {
  const nf_declaration *d = &signature_of(r)->tensors[tensor];
  return d->rank < 2 ? 1 : (int64_t)nf_evaluate(&r->exact.binding, d->dims[0]);
}

// The greatest magnitude in each input, for each index of its first dim. A mask is left out.
static void measure_rows(nf_rounding *r) {
  double *scale = r->scales;
  for (int t = 0; t < signature_of(r)->input_count; t++) {
    const nf_format *f = r->exact.formats[t];
    const double mask = -nf_to_double(f, nf_largest(f));
    const int64_t rows = first_dim(r, t), each = r->exact.counts[t] / nf_max(rows, 1);
    for (int64_t row = 0; row < rows; row++, scale++) {
      *scale = 1;
      for (int64_t i = row * each; !f->is_integer && i < (row + 1) * each; i++) {
        const double x = r->exact.inputs[t][i].real;
        *scale = fabs(x) > *scale && x > mask && x < INFINITY ? fabs(x) : *scale;
      }
    }
  }
  r->has_scales = true;
}

// The product and the greatest of the magnitudes that can have a part in the output. A dim such as
// `2 * d` holds two operands.
static void find_scales(nf_rounding *r, const nf_suspect *s, double *product, double *greatest) {
  const nf_signature *g = signature_of(r);
  const nf_declaration *output = &g->tensors[s->tensor];
  const bool counts_masks = s->uses_lowest || fabs(nf_exact_of(r, s).real) > 0x1p12;
  if (!r->has_scales)
    measure_rows(r);
  const double *scales = r->scales;
  *product = *greatest = 1;
  for (int t = 0; t < g->input_count; scales += first_dim(r, t++)) {
    const nf_declaration *d = &g->tensors[t];
    const bool shares_rows = d->rank > 1 && nf_have_same_formula(g, d->dims[0], g, output->dims[0]);
    const double scale = shares_rows && !counts_masks
                             ? scales[s->at / (r->exact.counts[s->tensor] / first_dim(r, t))]
                         : d->rank < 2 && !counts_masks ? *scales
                                                        : fmax(r->largest[t], 1);
    *product *= d->rank && g->terms[d->dims[d->rank - 1]].kind == '*' ? scale * scale : scale;
    *greatest = fmax(*greatest, scale);
  }
}

// The floor is for a small term that was added to 1, as in `1 + tanh(x)` or `(max + log(sum)) -
// max`. What that loses may then be multiplied by inputs. Such an output is always sensitive to its
// inputs, so only a sensitive one gets the larger floor. In f64 no wider run can show that, so
// every output gets it, up to the floor of f32; and at least a rounding for each term, and for a
// max as large as `exp` can take.
double nf_tolerance_of(nf_rounding *r, const nf_suspect *s) {
  const nf_contract *c = r->exact.contract;
  const double size = fabs(nf_exact_of(r, s).real);
  const double relative = (c->rtol.is_set ? c->rtol.amount : 4 * r->nudge) * size;
  if (c->rtol.is_set || c->atol.is_set)
    return relative + (c->atol.is_set ? c->atol.amount : r->floor);
  double product, greatest;
  find_scales(r, s, &product, &greatest);
  const double least = nf_is_in_f64(r) ? fmax(128 + r->terms / 8, fmin(product, 0x1p28)) : 1;
  return relative + 4 * s->spread + r->floor * fmax(s->spread > relative ? product : 1, least) +
         r->tiny * greatest;
}
