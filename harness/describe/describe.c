#include "harness/describe/describe.h"

#include "harness/base/text.h"
#include "harness/case/notation.h"

#include <inttypes.h>

enum { SHOWN = 8 };

static void put_list(FILE *out, const int64_t *numbers, int count) {
  fputc('[', out);
  for (int i = 0; i < count; i++)
    fprintf(out, "%s%" PRId64, i ? ", " : "", numbers[i]);
  fputc(']', out);
}

nf_named_input nf_named_part(const nf_input *input, int part) {
  const nf_input *own = nf_part(input, part);
  return (nf_named_input){part ? nf_ops[input->spec.op]->extras[part - 1].name : "x", own,
                          part ? nf_view_part(&own->spec.view, true)
                               : nf_shown_view(own->spec.op, own->spec.view)};
}

void nf_put_element_name(FILE *out, const nf_named_input *named, int64_t position) {
  int64_t at[NF_MAX_RANK] = {0};
  nf_view_coordinates(&named->view, position, at);
  fputs(named->name, out);
  put_list(out, at, named->view.rank);
}

static void put_view(FILE *out, const nf_view *view, bool has_axes) {
  int64_t axes[NF_MAX_RANK];
  int count = 0;
  for (int d = 0; d < view->rank; d++)
    if (nf_view_reduces(view, d))
      axes[count++] = d;
  fputs("shape ", out);
  put_list(out, view->shape, view->rank);
  if (has_axes && count == 1) {
    fprintf(out, ", axis %" PRId64, axes[0]);
  } else if (has_axes) {
    fputs(", axes ", out);
    put_list(out, axes, count);
  }
  if (nf_view_needs(view) & (NF_TAKES_STRIDES | NF_TAKES_REVERSED | NF_TAKES_BROADCAST)) {
    fputs(", strides ", out);
    put_list(out, view->strides, view->rank);
  }
  if (view->offset)
    fprintf(out, ", offset %" PRId64, view->offset);
}

static void put_element(FILE *out, const nf_named_input *named, int64_t position,
                        const char *before) {
  const nf_input *input = named->input;
  fputs(before, out);
  nf_put_element_name(out, named, position);
  fprintf(out, " = %s",
          nf_number_print(nf_spec_format(&input->spec), nf_input_at(input, position)).text);
}

// Of many, those that are shown are the failing slice's NaNs and infinities, and then its first.
static void put_marks(FILE *out, const nf_named_input *named, int64_t slice) {
  const nf_input *input = named->input;
  const nf_format *f = nf_spec_format(&input->spec);
  const int64_t length = nf_view_length(&input->spec.view), start = nf_max(slice, 0) * length;
  const int64_t bulk = nf_input_bulk(input);
  const bool are_many = bulk > SHOWN,
             has_fill = !are_many || bulk < nf_view_count(&input->spec.view) / 2;
  int shown = 0;
  fprintf(out, has_fill ? "all %s" : "many values%.0s", nf_number_print(f, input->fill).text);
  for (int64_t i = 0; !are_many && i < bulk; i++)
    put_element(out, named, input->marks[i].position, shown++ ? ", " : ", but ");
  for (int is_finite = 0; are_many && is_finite < 2; is_finite++) {
    for (int64_t i = 0; i < (input->dense ? length : bulk) && shown < SHOWN; i++) {
      const int64_t at = input->dense ? start + i : input->marks[i].position;
      if (at >= start && at < start + length &&
          (f->is_integer || nf_magnitude(f, nf_input_at(input, at)) < f->top) == is_finite)
        put_element(out, named, at, shown++ ? ", " : has_fill ? ", but " : ", such as ");
    }
  }
  if (has_fill && bulk > shown)
    fprintf(out, ", %s %" PRId64 " more", shown ? "and" : "but", bulk - shown);
}

static void put_values(FILE *out, const nf_named_input *named, int64_t slice) {
  const nf_input *input = named->input;
  const nf_view *view = &input->spec.view;
  const int64_t count = nf_view_count(view);
  if (count == 0) {
    fputs("empty", out);
  } else if (count <= SHOWN && nf_view_slices(view) == 1) {
    for (int64_t i = 0; i < count; i++)
      fprintf(out, "%s%s", i ? ", " : "[",
              nf_number_print(nf_spec_format(&input->spec), nf_input_at(input, i)).text);
    fputc(']', out);
  } else {
    put_marks(out, named, slice);
  }
}

char *nf_describe_input(const nf_input *input, int64_t slice) {
  const nf_spec *spec = &input->spec;
  const nf_op_row *op = nf_ops[spec->op];
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (int part = 0; part < nf_part_count(input); part++) {
    const nf_named_input named = nf_named_part(input, part);
    if (part)
      fprintf(out, "; %s", named.name);
    else
      put_view(out, &named.view,
               op->family->form == NF_ALONG_AXES || op->family->form == NF_ALONG_AXIS);
    for (int i = 0; !part && op->params[i].name; i++) {
      if (op->params[i].kind == NF_ELEMENT)
        fprintf(out, ", %s %s", op->params[i].name,
                nf_number_print(nf_spec_format(spec), (nf_bits)spec->params[i]).text);
      else if (op->params[i].kind == NF_SIZE || input->extras)
        fprintf(out, ", %s %" PRId64, op->params[i].name, spec->params[i]);
    }
    fputs(": ", out);
    put_values(out, &named, part ? 0 : slice);
  }
  return nf_text_close(&text);
}

static void put_range(FILE *out, const char *name, nf_range range) {
  if (range.min != range.max)
    fprintf(out, "; %s %" PRId64 " to %" PRId64, name, range.min, range.max);
}

char *nf_describe_entry(const nf_known_entry *e) {
  nf_text text;
  char *input = nf_describe_input(nf_case_input(e->sample), 0);
  fprintf(nf_text_open(&text), "%s%s in ", nf_kinds[e->kind].name,
          e->severity == NF_HAZARD ? " (hazard)" : "");
  nf_set_print(text.out, &nf_op_words, e->ops);
  fputc(' ', text.out);
  nf_set_print(text.out, &nf_dtype_words, e->dtypes);
  fprintf(text.out, ", on %s", input);
  put_range(text.out, "lengths", e->length);
  put_range(text.out, "rows", e->rows);
  free(input);
  return nf_text_close(&text);
}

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
                                    : "a result";
}

static void put_silence(FILE *out, const nf_failure *failure) {
  fputs(failure->outputs & NF_VALUE_OUTPUT ? "" : "the index of ", out);
  if (failure->expected.by == NF_BY_SIGNALLING) {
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
}

// As the target counts its outputs.
static void put_output_name(FILE *out, const nf_spec *spec, int64_t output) {
  const nf_view view = nf_shown_view(spec->op, nf_output_view(spec));
  int64_t at[NF_MAX_RANK];
  if (nf_view_count(&view) <= 1)
    return;
  fputs(" (output ", out);
  nf_view_coordinates(&view, output, at);
  if (view.axes && view.rank > 1)
    put_list(out, at, view.rank);
  else
    fprintf(out, "%" PRId64, output);
  fputc(')', out);
}

char *nf_describe_expected(const nf_witness *witness, const nf_contract *contract) {
  const nf_failure *failure = &witness->failure;
  const nf_expected *e = &failure->expected;
  if (failure->slice < 0)
    return nf_strdup(whole_call_expectation(failure->verdict.kind));
  nf_text text;
  FILE *out = nf_text_open(&text);
  const unsigned fixed = failure->outputs & ((e->has_value ? NF_VALUE_OUTPUT : 0) |
                                             (e->has_index ? NF_INDEX_OUTPUT : 0));
  if (failure->verdict.kind == NF_UNSTABLE) {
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
    put_silence(out, failure);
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
  if (kind == NF_UNWRITTEN_OUTPUT)
    fputs("an output as it was before the call", out);
  else if (kind == NF_DIFFERS)
    put_sides(out, &witness->failure);
  else if (witness->failure.slice >= 0)
    put_result(out, &witness->failure, witness->failure.got, witness->failure.outputs);
  else if (kind == NF_WRITE_OUTSIDE)
    fputs("a write just before or after an output", out);
  else if (kind == NF_INPUT_CHANGED)
    fputs("a write to the input, or just around it", out);
  else if (kind == NF_RACE)
    fprintf(out, "%.*s", (int)strcspn(witness->message, "\n"), witness->message);
  else if (!witness->message[0])
    fputs("an error with no message", out);
  if (witness->message[0] && !nf_starts_with(witness->message, "a race, on the write"))
    fprintf(out, "%s%s", ftell(out) ? "; " : "", witness->message);
  return nf_text_close(&text);
}
