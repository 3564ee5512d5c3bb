#include "harness/search/failure_text.h"

#include "harness/base/text.h"
#include "harness/case/notation.h"
#include "reference/values.h"

#include <inttypes.h>

static void put_result(FILE *out, const nf_failure *f, nf_result result, unsigned outputs) {
  const bool has_value = outputs & NF_VALUE_OUTPUT, has_index = outputs & NF_INDEX_OUTPUT;
  if (has_value)
    fputs(nf_number_print(&nf_formats[f->value_type], result.value).text, out);
  if (has_index)
    fprintf(out, "%s%" PRId64, has_value ? " at " : "index ", result.index);
}

static const char *whole_call_expectation(nf_kind kind) {
  return kind == NF_WRITE_OUTSIDE   ? "writes to the outputs only"
         : kind == NF_INPUT_CHANGED ? "the input as it was"
         : kind == NF_LEAK          ? "memory that stops growing"
         : kind == NF_RACE          ? "no race"
         : kind == NF_READ_OUTSIDE  ? "reads within the tensors only"
                                    : "a result";
}

static void put_unspecified(FILE *out, const nf_failure *failure) {
  fputs(failure->outputs & NF_VALUE_OUTPUT ? "" : "the index of ", out);
  if (!nf_is_covered(&failure->expected)) {
    fputs("an element", out);
    return;
  }
  fputs("a NaN", out);
  if (failure->expected.first >= 0)
    fprintf(out, " or %s",
            nf_number_print(&nf_formats[failure->value_type], failure->expected.value).text);
  fputs(failure->outputs == NF_BOTH_OUTPUTS ? ", with its index" : "", out);
}

static void put_allowed(FILE *out, const nf_failure *f) {
  const nf_format *format = &nf_formats[f->value_type];
  const nf_allowed *a = &f->allowed;
  const nf_expected *e = &f->expected;
  if (!e->has_value) {
    fputs("distinct indices in the slice, each with its value", out);
    return;
  }
  put_result(out, f, (nf_result){e->value, e->index}, f->outputs);
  if (a->selects && !a->fixes_index)
    fputs(", or any other that ties with it", out);
  else if (!a->selects && a->count == 1 && a->numbers && a->low != a->high &&
           f->verdict.kind == NF_INACCURATE)
    fprintf(out, "; from %s to %s will do", nf_number_print(format, a->low).text,
            nf_number_print(format, a->high).text);
  if (f->verdict.hazard)
    fputs("; or what another setting of the contract gives", out);
}

// Names an output by its index or its coordinates, as the target sees them.
static void put_output_name(FILE *out, const nf_spec *spec, int64_t output) {
  const nf_view view = nf_shown_view(spec->op, nf_output_view(spec));
  int64_t at[NF_MAX_RANK];
  if (nf_view_count(&view) <= 1)
    return;
  fputs(" (output ", out);
  nf_view_coordinates(&view, output, at);
  if (view.axes && view.rank > 1)
    nf_put_list(out, at, view.rank);
  else
    fprintf(out, "%" PRId64, output);
  fputc(')', out);
}

void nf_add_needs(const nf_witness *w, nf_words *needs) {
  static const char *const names[] = {"nan", "inf", "magnitude", "shape"};
  const unsigned classes = nf_input_classes(nf_case_input(&w->c));
  const bool has[] = {classes & NF_HOLDS_NAN, classes & NF_HOLDS_INF,
                      classes & (NF_HOLDS_MAGNITUDE | NF_HOLDS_SUBNORMAL), w->needs_shape};
  for (int i = 0; i < NF_COUNT(names); i++)
    if (has[i])
      nf_words_add(needs, "%s", names[i]);
}

// "y[0, 3] = 0.5; from 0.49 to 0.51 will do".
static void put_arithmetic(FILE *out, const nf_witness *w) {
  const nf_failure *f = &w->failure;
  const nf_spec *spec = &nf_case_input(&w->c)->spec;
  const nf_format *format = &nf_formats[f->value_type];
  const nf_allowed *a = &f->allowed;
  if (f->verdict.kind == NF_CHECK_FAILED) {
    fputs("outputs that pass --check", out);
    return;
  }
  nf_arguments arguments;
  nf_arguments_of(spec, (nf_types){0}, &arguments);
  const nf_tensor *t = nf_output_tensor(&arguments, f->tensor);
  if (t->view.rank)
    nf_put_element_name(out, &(nf_named_input){t->name, NULL, t->view}, f->output);
  else
    fputs(t->name, out);
  if (f->verdict.kind == NF_UNWRITTEN_OUTPUT)
    fputs(" to be written", out);
  else if (!f->expected.has_value)
    fputs(" to be an index in the row, and one that is not chosen twice", out);
  else
    fprintf(out, " = %s", nf_number_print(format, f->expected.value).text);
  if (a->numbers && a->low != a->high && f->verdict.kind != NF_NAN_RETURNED)
    fprintf(out, "; from %s to %s will do", nf_number_print(format, a->low).text,
            nf_number_print(format, a->high).text);
}

char *nf_describe_expected(const nf_witness *witness, const nf_contract *contract) {
  const nf_failure *failure = &witness->failure;
  const nf_expected *e = &failure->expected;
  if (failure->slice < 0)
    return nf_strdup(whole_call_expectation(failure->verdict.kind));
  nf_text text;
  FILE *out = nf_text_open(&text);
  if (nf_is_arithmetic(nf_case_input(&witness->c)->spec.op)) {
    put_arithmetic(out, witness);
    return nf_text_close(&text);
  }
  const unsigned fixed = failure->outputs & ((e->has_value ? NF_VALUE_OUTPUT : 0) |
                                             (e->has_index ? NF_INDEX_OUTPUT : 0));
  if (failure->verdict.kind == NF_UNWRITTEN_OUTPUT && failure->verdict.hazard) {
    fputs("any result, since the contract leaves it open", out);
  } else if (failure->verdict.kind == NF_UNSTABLE) {
    put_result(out, failure, failure->earlier, failure->outputs);
    fputs(", as on the call before", out);
  } else if (!nf_family_of(nf_case_input(&witness->c)->spec.op)->members) {
    put_allowed(out, failure);
  } else if (fixed) {
    put_result(out, failure, (nf_result){e->value, e->index}, fixed);
    if (fixed & NF_INDEX_OUTPUT && e->by == NF_BY_EXTREME && e->first != e->last &&
        contract->ties == NF_TIES_ANY)
      fputs(", or any that ties with it", out);
    if (failure->outputs & ~fixed & NF_INDEX_OUTPUT && e->by == NF_BY_ALL_NAN)
      fputs(" at an index in the slice", out);
  } else {
    put_unspecified(out, failure);
  }
  put_output_name(out, &nf_case_input(&witness->c)->spec, failure->output);
  return nf_text_close(&text);
}

const char *nf_reference_side(const nf_failure *failure) {
  const bool first = failure->sides[0].kind == NF_PASS, second = failure->sides[1].kind == NF_PASS;
  return failure->slice < 0 || (!first && !second) ? "neither"
         : first && second                         ? "both"
         : first                                   ? "the first"
                                                   : "the second";
}

static void put_sides(FILE *out, const nf_failure *failure) {
  for (int side = 0; side < 2; side++) {
    put_result(out, failure, side ? failure->got : failure->earlier, failure->outputs);
    fprintf(out, " from the %s (%s)%s", side ? "second" : "first",
            nf_kinds[failure->sides[side].kind].name, side ? "" : ", ");
  }
}

char *nf_describe_got(const nf_witness *witness) {
  const nf_kind kind = witness->failure.verdict.kind;
  nf_text text;
  FILE *out = nf_text_open(&text);
  if (kind == NF_CHECK_FAILED)
    fputs("outputs that it refuses", out);
  else if (kind == NF_UNWRITTEN_OUTPUT)
    fputs("an output as it was before the call", out);
  else if (kind == NF_DIFFERS)
    put_sides(out, &witness->failure);
  else if (kind == NF_NAN_RETURNED && nf_is_arithmetic(nf_case_input(&witness->c)->spec.op))
    fputs("nan", out); // arithmetic may give any bits for it
  else if (witness->failure.slice >= 0)
    put_result(out, &witness->failure, witness->failure.got, witness->failure.outputs);
  else if (kind == NF_WRITE_OUTSIDE)
    fputs("a write just before or after an output, or `scratch`", out);
  else if (kind == NF_INPUT_CHANGED)
    fputs("a write to the input, or just around it", out);
  else if (nf_is_notice(kind))
    fprintf(out, "%.*s", (int)strcspn(witness->message, "\n"), witness->message);
  else if (!witness->message[0])
    fputs("an error with no message", out);
  if (witness->message[0] && !nf_is_notice(kind))
    fprintf(out, "%s%s", ftell(out) ? "; " : "", witness->message);
  return nf_text_close(&text);
}
