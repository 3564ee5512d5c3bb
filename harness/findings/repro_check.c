// The allowed results of the failing slice, as an expression. They are found by asking the
// verdict, so a repro cannot disagree with it.
#include "harness/findings/repro.h"

#include <inttypes.h>

enum { MAX_VALUES = 64 };

typedef struct {
  nf_slice slice;
  nf_expected expected;
  nf_input starts; // as marks: the indices at which the verdict may change
  FILE *out;
  int terms;
} survey;

// To name the kind of a mismatch, the verdict goes through the whole slice. That is spared here.
static bool is_mismatch(const survey *s, nf_bits value, int64_t index) {
  const nf_format *f = s->slice.format;
  const nf_decider by = s->expected.by;
  const int base = s->slice.contract->index_base;
  if (!nf_op_has_value(s->slice.op) || index < base || index - base >= s->slice.length ||
      (by != NF_BY_EXTREME && by != NF_BY_NAN && by != NF_BY_SILENCE))
    return false;
  const nf_bits x = nf_element(&s->slice, index - base);
  if (nf_is_nan(f, x) || nf_is_nan(f, value))
    return nf_is_nan(f, x) != nf_is_nan(f, value) || (by == NF_BY_EXTREME);
  return by == NF_BY_NAN || nf_best_rank(&s->slice, x) < s->expected.bar ||
         (nf_magnitude(f, x) != nf_magnitude(f, value) &&
          !(nf_is_zero(f, value) && nf_is_subnormal(f, x)));
}

static bool allows(const survey *s, nf_bits value, int64_t index) {
  if (is_mismatch(s, value, index))
    return false;
  return nf_judge(&s->slice, &s->expected, (nf_result){value, index}).kind == NF_PASS;
}

static void add_start(survey *s, int64_t position) {
  for (int64_t i = position; i <= position + 1; i++)
    if (i >= 0 && i <= s->slice.length)
      nf_input_add(&s->starts, i + s->slice.contract->index_base, 1);
}

static void find_starts(survey *s) {
  const nf_expected *e = &s->expected;
  const int64_t places[] = {0, s->slice.length, e->first, e->last, e->first_nan, e->last_nan};
  for (int i = 0; i < NF_COUNT(places); i++)
    add_start(s, places[i]);
  for (int64_t i = 1; i < s->slice.length; i++)
    if (nf_element(&s->slice, i) != nf_element(&s->slice, i - 1))
      add_start(s, i);
  if (e->has_index) {
    nf_input_add(&s->starts, e->index, 1);
    nf_input_add(&s->starts, e->index + (e->index < INT64_MAX), 1);
  }
  nf_input_tidy(&s->starts);
}

static void put_term(survey *s, const char *value_test, int64_t first, int64_t last) {
  fprintf(s->out, "%s(%s", s->terms++ ? " ||\n         " : "", value_test);
  const char *and = *value_test ? " && " : "";
  if (first == last)
    fprintf(s->out, "%sgot_index == %" PRId64, and, first);
  else if (first < last)
    fprintf(s->out, "%sgot_index >= %" PRId64 " && got_index <= %" PRId64, and, first, last);
  fputs(first > last && !*value_test ? "1)" : ")", s->out);
}

// `test` matches the values that `value` stands for.
static void put_terms(survey *s, const char *test, nf_bits value) {
  if (allows(s, value, INT64_MIN)) { // the index does not matter
    put_term(s, test, 1, 0);
    return;
  }
  const nf_mark *starts = s->starts.marks;
  for (int64_t i = 0, end; nf_op_has_index(s->slice.op) && i < s->starts.mark_count; i = end + 1) {
    for (end = i; end + 1 < s->starts.mark_count && allows(s, value, starts[end].position);)
      end++;
    if (end > i)
      put_term(s, test, starts[i].position, starts[end].position - 1);
  }
}

static void add_value(nf_bits *values, int *count, nf_bits x) {
  int k = 0;
  while (k < *count && values[k] != x)
    k++;
  if (k == *count && k < MAX_VALUES)
    values[(*count)++] = x;
}

static void put_value_terms(survey *s) {
  const nf_format *f = s->slice.format;
  const nf_nan_bits_rule rule = s->slice.contract->nan_bits;
  const bool any_bits =
      rule == NF_NAN_BITS_ANY || s->expected.by == NF_BY_SILENCE || !s->expected.has_value;
  char test[128];
  if (any_bits || rule == NF_NAN_BITS_QUIET) {
    snprintf(test, sizeof test, "(got & 0x%" PRIx64 ") >= 0x%" PRIx64 " /* NaN */", f->sign - 1,
             any_bits ? f->top + 1 : nf_nan(f));
    put_terms(s, test, nf_nan(f));
  }
  nf_bits values[MAX_VALUES] = {0, f->sign}, initial;
  int count = 2;
  add_value(values, &count, s->expected.value);
  if (nf_constant_bits(&s->slice, s->slice.contract->initial, &initial))
    add_value(values, &count, initial);
  for (int64_t i = 0; i < s->slice.length; i++) {
    nf_bits x = nf_element(&s->slice, i);
    if (nf_is_nan(f, x) || nf_best_rank(&s->slice, x) >= s->expected.bar) {
      add_value(values, &count, x);
      add_value(values, &count, s->slice.contract->by_magnitude ? nf_magnitude(f, x) : x);
    }
  }
  for (int k = 0; k < count; k++) {
    snprintf(test, sizeof test, "got == 0x%" PRIx64, values[k]);
    if (!nf_is_nan(f, values[k]) || !(any_bits || rule == NF_NAN_BITS_QUIET))
      put_terms(s, test, values[k]);
  }
}

void nf_put_allowed(FILE *out, const nf_finding *finding) {
  const nf_input *input = nf_case_input(&finding->witness.c);
  const nf_format *f = nf_spec_format(&input->spec);
  const int64_t length = nf_view_length(&input->spec.view);
  char *slices = nf_alloc((size_t)nf_spec_bytes(&input->spec));
  nf_input_to_slices(input, slices);
  survey s = {{&finding->target->subject.contract, f, input->spec.op,
               slices + finding->witness.failure.slice * length * f->size, length},
              .out = out};
  s.expected = nf_reduce(&s.slice);
  find_starts(&s);
  if (nf_op_has_value(input->spec.op) && s.expected.by != NF_BY_SIGNALLING &&
      (s.expected.has_value || s.expected.by != NF_BY_EMPTY))
    put_value_terms(&s);
  else
    put_terms(&s, "", 0);
  fputs(s.terms ? "" : "0", out);
  nf_input_free(&s.starts);
  free(slices);
}
