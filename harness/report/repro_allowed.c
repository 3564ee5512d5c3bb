// The allowed results of the failing slice, as an expression. Candidates are put to nf_judge, so a
// repro cannot disagree with nanfuzz's own verdict.
#include "harness/report/repro_allowed.h"

#include "reference/members.h"

#include <inttypes.h>

enum { MAX_VALUES = 64 };

typedef struct {
  nf_members members;
  nf_slice slice; // the elements that the output reduces
  nf_operators operators;
  nf_expected expected;
  nf_input starts; // the indices at which the verdict may change, held as marks
  FILE *out;
  int terms;
} allowed_set;

// A fast check for a value that is not the element at `index`. nf_judge would scan the whole slice.
static bool is_mismatch(const allowed_set *s, nf_bits value, int64_t index) {
  const nf_format *f = s->slice.format;
  const nf_decider by = s->expected.by;
  const int base = s->slice.contract->index_base;
  if (!(s->slice.outputs & NF_VALUE_OUTPUT) || index < base || index - base >= s->slice.length ||
      (by != NF_BY_EXTREME && by != NF_BY_NAN && by != NF_BY_SILENCE))
    return false;
  const nf_bits x = nf_element(&s->slice, index - base);
  if (nf_is_nan(f, x) || nf_is_nan(f, value))
    return nf_is_nan(f, x) != nf_is_nan(f, value) || (by == NF_BY_EXTREME);
  return by == NF_BY_NAN || nf_best_rank(&s->slice, x) < s->expected.bar ||
         (nf_absolute_value(f, x) != nf_absolute_value(f, value) &&
          !(nf_is_zero(f, value) && nf_is_subnormal(f, x)));
}

static bool allows(const allowed_set *s, nf_bits value, int64_t index) {
  const nf_result got = nf_among_members(&s->members, &s->expected, (nf_result){value, index});
  return !is_mismatch(s, value, got.index) &&
         nf_judge(&s->slice, &s->expected, got).kind == NF_PASS;
}

static void add_start(allowed_set *s, int64_t i) {
  const int64_t position = s->members.counts_in_row ? nf_member_position(&s->members, i) : i;
  for (int64_t at = position; i >= 0 && at <= position + 1; at++)
    nf_input_add(&s->starts, at + s->slice.contract->index_base, 1);
}

static void find_starts(allowed_set *s) {
  const nf_expected *e = &s->expected;
  const int64_t places[] = {0, s->slice.length - 1, e->first, e->last, e->first_nan, e->last_nan};
  for (int i = 0; i < NF_COUNT(places); i++)
    add_start(s, places[i]);
  for (int64_t i = 1; i < s->slice.length; i++)
    if (nf_element(&s->slice, i) != nf_element(&s->slice, i - 1) ||
        (s->members.width && i % s->members.width == 0))
      add_start(s, i - 1), add_start(s, i);
  if (e->has_index) {
    nf_input_add(&s->starts, e->index, 1);
    nf_input_add(&s->starts, e->index + (e->index < INT64_MAX), 1);
  }
  nf_input_normalize(&s->starts);
}

static void put_term(allowed_set *s, const char *value_test, int64_t first, int64_t last) {
  const char *both = s->operators.both;
  if (s->terms++)
    fprintf(s->out, " %s\n         ", s->operators.either);
  fprintf(s->out, "(%s", value_test);
  if (*value_test && first <= last)
    fprintf(s->out, " %s ", both);
  if (first == last)
    fprintf(s->out, "got_index == %" PRId64, first);
  else if (first < last)
    fprintf(s->out, "got_index >= %" PRId64 " %s got_index <= %" PRId64, first, both, last);
  fputs(first > last && !*value_test ? "1)" : ")", s->out);
}

// `test` matches the values that `value` stands for.
static void put_terms(allowed_set *s, const char *test, nf_bits value) {
  if (allows(s, value, INT64_MIN)) { // the index does not matter
    put_term(s, test, 1, 0);
    return;
  }
  const nf_mark *starts = s->starts.marks;
  for (int64_t i = 0, end; s->slice.outputs & NF_INDEX_OUTPUT && i < s->starts.mark_count;
       i = end + 1) {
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

static void put_value_terms(allowed_set *s) {
  const nf_format *f = s->slice.format;
  const nf_nan_bits_rule rule = s->slice.contract->nan_bits;
  const bool any_bits =
      rule == NF_NAN_BITS_ANY || s->expected.by == NF_BY_SILENCE || !s->expected.has_value;
  char test[128];
  if (!f->is_integer && (any_bits || rule == NF_NAN_BITS_QUIET)) {
    snprintf(test, sizeof test, "(got & 0x%" PRIx64 ") >= 0x%" PRIx64, f->sign - 1,
             any_bits ? f->top + 1 : nf_nan(f));
    put_terms(s, test, nf_nan(f));
  }
  nf_bits values[MAX_VALUES] = {0, f->sign}, initial;
  int count = 2;
  add_value(values, &count, s->expected.value);
  add_value(values, &count, nf_extreme(f, !s->slice.is_max));
  if (nf_constant_bits(&s->slice, s->slice.contract->initial, &initial))
    add_value(values, &count, initial);
  for (int64_t i = 0; i < s->slice.length; i++) {
    nf_bits x = nf_element(&s->slice, i);
    if (nf_is_nan(f, x) || nf_best_rank(&s->slice, x) >= s->expected.bar ||
        !nf_is_covered(&s->expected)) {
      add_value(values, &count, x);
      add_value(values, &count, s->slice.contract->by_magnitude ? nf_absolute_value(f, x) : x);
    }
  }
  for (int k = 0; k < count; k++) {
    snprintf(test, sizeof test, "got == 0x%" PRIx64, values[k]);
    if (!nf_is_nan(f, values[k]) || !(any_bits || rule == NF_NAN_BITS_QUIET))
      put_terms(s, test, values[k]);
  }
}

char *nf_allowed_expression(const nf_finding *finding, nf_operators operators) {
  const nf_input *input = nf_case_input(&finding->witness.c);
  const nf_failure *failure = &finding->witness.failure;
  nf_arrays arrays = nf_arrays_of(input);
  nf_judging judging = {input->spec, .value_type = failure->value_type,
                        .outputs = failure->outputs};
  memcpy(judging.inputs, arrays.values, sizeof judging.inputs);
  nf_work work = nf_work_of(&judging, &finding->target->setup.contract);
  nf_text text;
  allowed_set s = {.operators = operators, .out = nf_text_open(&text)};
  nf_members_at(&s.members, nf_row_of(&work, failure->slice), failure->slice, 0);
  nf_family_of(input->spec.op)->members(&work, failure->output, &s.members);
  s.slice = s.members.slice;
  s.expected = nf_reduce(&s.slice);
  find_starts(&s);
  if (failure->outputs & NF_VALUE_OUTPUT && (s.expected.has_value || s.slice.length))
    put_value_terms(&s);
  else
    put_terms(&s, "", 0);
  fputs(s.terms ? "" : "0", s.out);
  nf_input_free(&s.starts);
  nf_judging_free(&judging);
  nf_arrays_free(&arrays);
  return nf_text_close(&text);
}

// As bits, the negative numbers of a range are one run and the others another.
char *nf_range_expression(const nf_failure *failure, nf_operators operators) {
  const nf_format *f = &nf_formats[failure->value_type];
  const nf_allowed *a = &failure->allowed;
  if (!a->count)
    return nf_sprintf("got != 0x%" PRIx64, failure->got.value);
  const bool has_negative = a->numbers && nf_is_negative(f, a->low),
             has_other = a->numbers && !nf_is_negative(f, a->high);
  const nf_bits greatest_negative = !has_other ? a->high : f->is_integer ? nf_all_bits(f) : f->sign;
  const nf_bits runs[][2] = {
      {f->is_integer ? a->low : greatest_negative, f->is_integer ? greatest_negative : a->low},
      {has_negative ? 0 : a->low, a->high}};
  nf_text text;
  FILE *out = nf_text_open(&text);
  if (a->nan)
    fprintf(out, "(got & 0x%" PRIx64 ") > 0x%" PRIx64, f->sign - 1, f->top);
  for (int i = !has_negative; i < 1 + has_other; i++) {
    if (ftell(out))
      fprintf(out, " %s ", operators.either);
    fprintf(out,
            runs[i][0] ? "(got <= 0x%" PRIx64 " %s got >= 0x%" PRIx64 ")" : "got <= 0x%" PRIx64,
            runs[i][1], operators.both, runs[i][0]);
  }
  return nf_text_close(&text);
}
