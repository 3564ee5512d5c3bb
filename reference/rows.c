#include "reference/rows.h"

#include <math.h>

// The first output of the slice at which the two results differ, or -1.
static int64_t first_difference(const nf_work *w, int64_t row) {
  const nf_format *f = &nf_formats[w->value_type];
  for (int64_t i = row * w->each; i < (row + 1) * w->each; i++) {
    const nf_result a = nf_result_of(w, w->got, i), b = nf_result_of(w, w->other, i);
    const bool is_same = a.value == b.value || (nf_is_nan(f, a.value) && nf_is_nan(f, b.value)) ||
                         (nf_is_zero(f, a.value) && nf_is_zero(f, b.value));
    if (w->outputs & NF_VALUE_OUTPUT && !is_same)
      return i;
    const nf_slice x = nf_row_of(w, row);
    const uint64_t at[] = {(uint64_t)a.index - (unsigned)w->contract->index_base,
                           (uint64_t)b.index - (unsigned)w->contract->index_base};
    if (a.index != b.index &&
        (at[0] >= (uint64_t)x.length || at[1] >= (uint64_t)x.length ||
         !nf_stands_for(&x, nf_element(&x, (int64_t)at[0]), nf_element(&x, (int64_t)at[1]))))
      return i;
  }
  return -1;
}

static bool results_differ(const nf_work *w, int64_t output) {
  const nf_result a = nf_result_of(w, w->got, output), b = nf_result_of(w, w->other, output);
  return a.index != b.index || (w->outputs & NF_VALUE_OUTPUT && a.value != b.value);
}

// Two that are wrong alike do not differ.
static bool compare(nf_work *w, nf_row_judge *judge, int64_t row, nf_row_state state,
                    nf_failure *f) {
  nf_failure other = {0};
  const bool other_fails =
      w->versus == NF_PAIRED && judge(w, row, w->other, &other) == NF_ROW_FAILS;
  if (state != NF_ROW_FAILS && state != NF_ROW_IS_SILENT && !other_fails)
    return false;
  const nf_verdict own = state == NF_ROW_FAILS ? f->verdict : (nf_verdict){NF_PASS};
  *f = own.kind ? *f : other;
  const bool has_place = (own.kind || other_fails) && results_differ(w, f->output);
  f->output = has_place ? f->output : first_difference(w, row);
  if (f->output < 0)
    return false;
  if (w->versus == NF_PAIRED)
    nf_set_sides(f, other.verdict, own);
  else
    f->verdict = (nf_verdict){NF_UNSTABLE, true};
  return true;
}

void nf_judge_rows(nf_work *w, nf_row_judge *judge) {
  enum { MOST_WORK_ON_FAILURES = 1 << 16 }; // elements; to say what is wrong may take a sort
  nf_failure f = {0};
  for (int64_t row = 0, spent = 0; row < w->rows && w->each && spent < MOST_WORK_ON_FAILURES;
       row++) {
    const nf_row_state state = judge(w, row, w->got, &f);
    *(state == NF_ROW_IS_SKIPPED ? &w->skipped[nf_skip_rule_of_rows(w->contract)] : &w->judged) +=
        w->each;
    const nf_slice source = nf_row_of(w, row);
    for (int64_t i = 0; state == NF_ROW_IS_SKIPPED && i < w->each; i++)
      nf_require_written(w, row * w->each + i, w->outputs, &source);
    const bool compares =
        w->versus == NF_PAIRED || (w->versus == NF_AGAIN && state != NF_ROW_FAILS);
    if (compares ? compare(w, judge, row, state, &f) : state == NF_ROW_FAILS) {
      f.slice = row;
      f.got = nf_result_of(w, w->got, f.output);
      f.earlier = w->versus ? nf_result_of(w, w->other, f.output) : f.got;
      w->fail(w, &f, &source);
      spent += w->length;
    }
    if (state == NF_ROW_FAILS || compares)
      f = (nf_failure){0};
  }
}

bool nf_is_close(const nf_format *f, int64_t output, nf_bits got, double want, double error,
                 nf_failure *failure) {
  const double number = nf_to_double(f, got);
  if (number == want ||
      (isnan(want) ? isnan(number) : isfinite(want) && fabs(number - want) <= error))
    return true;
  nf_allowed allowed = {output, 1, 1, 1, isnan(want), !isnan(want)};
  nf_bits rounded = 0;
  const bool fits = nf_from_double(f, want, &rounded);
  if (allowed.numbers) {
    allowed.low = nf_nearest(f, isinf(want) ? want : want - error);
    allowed.high = nf_nearest(f, isinf(want) ? want : want + error);
    // A conversion to 8 bits may saturate; one to a type with no infinity may give a NaN.
    if (f->size == 1 && f->has_inf && nf_is_inf(f, allowed.high) && want < 0)
      allowed.high--;
    if (f->size == 1 && f->has_inf && nf_is_inf(f, allowed.low) && want > 0)
      allowed.low--;
    allowed.nan = !f->has_inf && !f->is_integer && !fits;
    allowed.low = !f->is_integer && nf_is_zero(f, allowed.low) ? f->sign : allowed.low;
    allowed.high = nf_is_zero(f, allowed.high) ? 0 : allowed.high;
  }
  if (isnan(number) ? allowed.nan
                    : allowed.numbers && nf_key(f, got) >= nf_key(f, allowed.low) &&
                          nf_key(f, got) <= nf_key(f, allowed.high))
    return true;
  const nf_kind kind = isnan(want)                    ? NF_NAN_DROPPED
                       : isnan(number)                ? NF_NAN_RETURNED
                       : isinf(want) || isinf(number) ? NF_WRONG_VALUE
                                                      : NF_INACCURATE;
  *failure = (nf_failure){
      {kind}, .output = output, .origin = -1, .expected = NF_NOTHING_TAKEN, .allowed = allowed};
  failure->expected.has_value = true;
  failure->expected.value = fits ? rounded : nf_nearest(f, want);
  return false;
}
