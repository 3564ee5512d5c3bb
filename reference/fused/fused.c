// A kernel of the user's own, against their own reference: by class, and then by tolerance.
#include "reference/rows.h"

#include <math.h>

enum { MAP, FOLD };

static nf_op_row ops[] = {[MAP] = {"map", true, NF_VALUE_OUTPUT, "x, rows, n"},
                          [FOLD] = {"fold", true, NF_VALUE_OUTPUT, "x, rows, n"},
                          {0}};

static void shape(const nf_spec *spec, nf_view *outputs) {
  if (nf_ops[spec->op] == &ops[FOLD])
    *outputs = nf_view_part(&spec->view, false);
}

// Some tens of roundings in f32 or f64, and two in a narrower dtype. An integer may be rounded the
// other way.
static double usual_error(const nf_contract *c, const nf_format *f, double want) {
  const double relative = f->is_integer ? 0 : ldexp(f->size >= 4 ? 64 : 2, -f->mantissa);
  const double absolute = f->is_integer ? 1 : fmax(f->size == 8 ? 1e-12 : 1e-5, nf_to_double(f, 2));
  return (c->rtol.is_set ? c->rtol.amount : relative) * fabs(want) +
         (c->atol.is_set ? c->atol.amount : absolute);
}

static nf_row_state judge_row(nf_work *w, int64_t row, nf_results got, nf_failure *failure) {
  const nf_format *f = &nf_formats[w->value_type];
  const nf_slice x = nf_row_of(w, row);
  const nf_expected e = nf_reduce(&x);
  if (w->versus != NF_REFERENCE || e.by == NF_BY_SIGNALLING)
    return NF_ROW_IS_SKIPPED;
  w->judged_nan |= e.first_nan >= 0;
  for (int64_t i = row * w->each; i < (row + 1) * w->each; i++) {
    const nf_bits value = nf_load(f->size, got.value, i),
                  right = nf_load(f->size, w->other.value, i);
    const double want = nf_to_double(f, right);
    if (value != right &&
        !nf_is_close(w, i, value, want, usual_error(w->contract, f, want), failure)) {
      failure->winner = nf_max(e.first_nan >= 0 ? e.first_nan : e.first, 0);
      failure->origin = w->each == w->length ? i - row * w->each : -1;
      return NF_ROW_FAILS;
    }
  }
  return NF_ROW_PASSES;
}

static void judge(nf_work *w) { nf_judge_rows(w, judge_row); }

const nf_family nf_fused_family = {"fused",    NF_ALONG_AXIS,  .needs_reference = true,
                                   .ops = ops, .shape = shape, .judge = judge};
