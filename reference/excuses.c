#include "reference/excuses.h"

#include "reference/values.h"

#include <float.h>
#include <math.h>

typedef double change(const nf_rounding *r, int tensor, int64_t at, double x, double amount);

// False if the reference gives no results, or the change leaves all as it is.
static bool run_changed(nf_rounding *r, change *f, double amount, bool is_narrow) {
  bool differs = false;
  nf_rounding_copy_inputs(r);
  for (int t = 0; t < r->exact.binding.signature->input_count; t++) {
    for (int64_t i = 0; !r->exact.formats[t]->is_integer && i < r->exact.counts[t]; i++) {
      r->near.inputs[t][i].real = f(r, t, i, r->exact.inputs[t][i].real, amount);
      differs |= r->near.inputs[t][i].whole != r->exact.inputs[t][i].whole;
    }
  }
  return differs && nf_rounding_evaluate_near(r, is_narrow);
}

static double near_of(const nf_rounding *r, const nf_suspect *s) {
  return r->near.outputs[s->tensor][s->at].real;
}
static bool is_float(const nf_rounding *r, const nf_suspect *s) {
  return !r->exact.formats[s->tensor]->is_integer;
}
static bool is_nan_due(const nf_rounding *r, const nf_suspect *s) {
  return is_float(r, s) && isnan(nf_exact_of(r, s).real);
}

static double replace_nan(const nf_rounding *r, int tensor, int64_t at, double x, double amount) {
  (void)r, (void)tensor;
  return isnan(x) ? amount * (1 - (double)(at % 7) / 16) : x;
}

// With numbers in place of the NaNs, an output that is still NaN is undefined. One that is the same
// whatever the numbers got its NaN as 0 * NaN. In a user's reference that may be a mask, which a
// kernel may apply without a product.
void nf_excuse_nans(nf_rounding *r) {
  static const double amounts[] = {0.5, 0x1p14, -0x1p14};
  bool is_needed = false;
  NF_FOR_SUSPECTS(s, r) { is_needed |= is_nan_due(r, s); }
  for (int k = 0; is_needed && k < (r->is_reference_built_in ? 1 : NF_COUNT(amounts)); k++) {
    if (!run_changed(r, replace_nan, amounts[k], false))
      return;
    NF_FOR_SUSPECTS(s, r) {
      if (!is_nan_due(r, s))
        continue;
      const double same = s->earlier.real =
          !k || near_of(r, s) == s->earlier.real ? near_of(r, s) : NAN;
      if (k == 0 ? isnan(same) : k + 1 == NF_COUNT(amounts) && !isnan(same))
        nf_leave_unjudged(r, s, NF_SKIP_UNDEFINED);
    }
  }
}

// One infinity can leave a part of a row undefined. A kernel may then give NaN for all of that row.
void nf_excuse_undefined_rows(nf_rounding *r) {
  if (!(r->classes & NF_HOLDS_INF))
    return;
  const nf_evaluation *e = run_changed(r, replace_nan, 0.5, false) ? &r->near : &r->exact;
  const nf_number *checked = NULL;
  bool is_undefined = false;
  NF_FOR_SUSPECTS(s, r) {
    const nf_view view = nf_tensor_view(&e->binding, s->tensor);
    if (view.rank < 2 || !nf_is_nan(e->formats[s->tensor], s->got) ||
        nf_ops[e->spec->op]->only_adds)
      continue;
    const int64_t length = view.shape[view.rank - 1];
    const nf_number *row = e->outputs[s->tensor] + s->at / length * length;
    for (int64_t i = 0; row != checked && i < length; i++)
      is_undefined = (i && is_undefined) || (isnan(row[i].real) && row[i].whole != NF_DECLINED);
    checked = row;
    if (is_undefined)
      nf_leave_unjudged(r, s, NF_SKIP_UNDEFINED);
  }
}

static bool is_free(const nf_rounding *r, int tensor) {
  return r->exact.binding.signature->tensors[tensor].domain.kind == NF_ANY_VALUE;
}

// In a product, the large factors may all come first.
static double drop_small(const nf_rounding *r, int tensor, int64_t at, double x, double least) {
  (void)at;
  return is_free(r, tensor) && fabs(x) < least ? copysign(least, x) : x;
}

// So may the small ones.
static double drop_large(const nf_rounding *r, int tensor, int64_t at, double x, double most) {
  (void)at;
  return is_free(r, tensor) && fabs(x) > most && isfinite(x) ? copysign(most, x) : x;
}

static bool is_lowest(const nf_rounding *r, int tensor, double x) {
  return x == -nf_to_double(r->exact.formats[tensor], nf_largest(r->exact.formats[tensor]));
}

// In a sum, the terms of one sign may, so a positive `huge` makes all that are larger positive. A
// negative one keeps their signs, since a difference may overflow too.
static double enlarge(const nf_rounding *r, int tensor, int64_t at, double x, double huge) {
  (void)tensor, (void)at;
  return fabs(x) > fabs(huge) && isfinite(x) ? r->headroom * (huge < 0 ? x : fabs(x)) : x;
}

static double enlarge_but_masks(const nf_rounding *r, int tensor, int64_t at, double x,
                                double huge) {
  return is_lowest(r, tensor, x) ? x : enlarge(r, tensor, at, x, huge);
}

static double make_infinite(const nf_rounding *r, int tensor, int64_t at, double x, double unused) {
  (void)at, (void)unused;
  return is_lowest(r, tensor, x) ? -INFINITY : x;
}

void nf_tell_masks_apart(nf_rounding *r) {
  if (!run_changed(r, make_infinite, 0, false))
    return;
  NF_FOR_SUSPECTS(s, r) {
    s->uses_lowest = r->near.outputs[s->tensor][s->at].whole != nf_exact_of(r, s).whole ||
                     (is_float(r, s) && !isfinite(near_of(r, s)));
  }
}

static void excuse_all(nf_rounding *r) {
  NF_FOR_SUSPECTS(s, r) {
    if (!is_nan_due(r, s))
      nf_leave_unjudged(r, s, NF_SKIP_SENSITIVE);
  }
}

static bool has_tiny_input(const nf_rounding *r, double least) {
  for (int t = 0; t < r->exact.binding.signature->input_count; t++)
    for (int64_t i = 0; !r->exact.formats[t]->is_integer && i < r->exact.counts[t]; i++)
      if (fabs(r->exact.inputs[t][i].real) < least && r->exact.inputs[t][i].real != 0)
        return true;
  return false;
}

// A kernel may go on from what it has stored, as from a residual in f16.
static bool overflows_another_output(const nf_rounding *r, int own) {
  const nf_signature *g = r->exact.binding.signature;
  for (const uint8_t *t = g->outputs; t < g->outputs + g->output_count; t++) {
    const nf_format *f = r->exact.formats[*t];
    const double top = nf_to_double(f, nf_largest(f));
    for (int64_t i = 0; *t != own && f->size == 2 && !f->is_integer && i < r->exact.counts[*t]; i++)
      if (fabs(r->exact.outputs[*t][i].real) > top && isfinite(r->exact.outputs[*t][i].real))
        return true;
  }
  return false;
}

// Whether the product of two inputs, which a kernel may form first, can overflow.
static bool has_huge_product(const nf_rounding *r, double top) {
  const int count = r->exact.binding.signature->input_count;
  for (int a = 0; a < count; a++)
    for (int b = 0; b < a; b++)
      if (fmin(r->largest[a], r->largest[b]) > NF_MOST_ORDINARY &&
          r->largest[a] * r->largest[b] > top / r->headroom)
        return true;
  return false;
}

// Whether the reference in f32 is less than half as far off, in proportion, as the target is.
static bool copes(const nf_rounding *r, const nf_suspect *s, nf_number wide, nf_number narrow) {
  if (!is_float(r, s))
    return narrow.whole == wide.whole && wide.whole != NF_DECLINED;
  const double exact = nf_exact_of(r, s).real,
               missed = fabs(nf_to_double(r->exact.formats[s->tensor], s->got) - exact) *
                        fmax(fabs(wide.real / exact), 1);
  return isfinite(narrow.real) &&
         fabs(narrow.real - wide.real) <= fmin(fabs(wide.real) + 2 * r->floor, missed) / 2;
}

static void excuse_near_overflow(nf_rounding *r, double huge, bool with_lowest) {
  bool is_needed = false;
  NF_FOR_SUSPECTS(s, r) { is_needed |= s->uses_lowest == with_lowest; }
  if (!is_needed || !run_changed(r, with_lowest ? enlarge : enlarge_but_masks, huge, false))
    return;
  NF_FOR_SUSPECTS(s, r) { s->earlier = r->near.outputs[s->tensor][s->at]; }
  if (!nf_rounding_evaluate_near(r, !nf_is_in_f64(r)))
    return;
  NF_FOR_SUSPECTS(s, r) {
    if (s->uses_lowest == with_lowest && !is_nan_due(r, s) &&
        !copes(r, s, s->earlier, r->near.outputs[s->tensor][s->at]))
      nf_leave_unjudged(r, s, NF_SKIP_SENSITIVE);
  }
}

// An infinity that is due may be the reference's own overflow, where another order would underflow.
static void excuse_products(nf_rounding *r, double top) {
  bool is_infinity_due = false;
  NF_FOR_SUSPECTS(s, r) { is_infinity_due |= is_float(r, s) && isinf(nf_exact_of(r, s).real); }
  if (is_infinity_due && run_changed(r, drop_large, 1, false))
    NF_FOR_SUSPECTS(s, r) {
      if (is_float(r, s) && isinf(nf_exact_of(r, s).real) &&
          fabs(near_of(r, s)) < 1 / (top * r->floor))
        nf_leave_unjudged(r, s, NF_SKIP_SENSITIVE);
    }
  if (run_changed(r, drop_small, 1 - 0x1p-20, false))
    NF_FOR_SUSPECTS(s, r) {
      const double size = fabs(near_of(r, s)), exact = fabs(nf_exact_of(r, s).real);
      if (is_float(r, s) && isfinite(exact) && size > 2 * exact &&
          size > top * r->floor / 64 * fmin(fmax(exact, 1), 16 / r->floor))
        nf_leave_unjudged(r, s, NF_SKIP_SENSITIVE);
    }
}

void nf_excuse_overflows(nf_rounding *r) {
  const nf_signature *g = r->exact.binding.signature;
  const double top = nf_is_in_f64(r) ? DBL_MAX : FLT_MAX, huge = sqrt(sqrt(top));
  double largest = 0;
  for (int t = 0; t < g->input_count; t++)
    largest = fmax(largest, r->largest[t]);
  if (has_huge_product(r, top) || (r->is_reference_wide && !nf_is_in_f64(r) &&
                                   (largest > 256 * huge || has_tiny_input(r, 1 / (256 * huge))))) {
    excuse_all(r);
    return;
  }
  for (const uint8_t *t = g->outputs; t < g->outputs + g->output_count; t++)
    if (overflows_another_output(r, *t))
      NF_FOR_SUSPECTS(s, r) {
        if (s->tensor == *t && !is_nan_due(r, s))
          nf_leave_unjudged(r, s, NF_SKIP_SENSITIVE);
      }
  excuse_products(r, top);
  if (largest <= huge)
    return;
  NF_FOR_SUSPECTS(s, r) { // with no wider type, it may be the reference that has overflowed
    if (nf_is_in_f64(r) && !is_nan_due(r, s) && largest > huge * huge / 0x1p24 &&
        isfinite(nf_to_double(r->exact.formats[s->tensor], s->got)))
      nf_leave_unjudged(r, s, NF_SKIP_SENSITIVE);
  }
  for (int sign = 1; sign >= -1; sign -= 2) {
    excuse_near_overflow(r, sign * huge, true);
    excuse_near_overflow(r, sign * huge, false);
  }
}
