#include "harness/case/input_text.h"

#include "harness/base/text.h"
#include "harness/case/arguments.h"
#include "harness/case/layouts.h"
#include "harness/case/notation.h"

#include <inttypes.h>

enum { SHOWN = 8 };

void nf_put_list(FILE *out, const int64_t *numbers, int count) {
  fputc('[', out);
  for (int i = 0; i < count; i++)
    fprintf(out, "%s%" PRId64, i ? ", " : "", numbers[i]);
  fputc(']', out);
}

nf_named_input nf_named_part(const nf_input *input, int part) {
  const nf_input *own = nf_part(input, part);
  if (nf_has_named_sizes(input->spec.op))
    return (nf_named_input){nf_signature_of(&input->spec)->tensors[part - 1].name, own,
                            own->spec.view};
  return (nf_named_input){part ? nf_ops[input->spec.op]->extras[part - 1].name : "x", own,
                          part ? nf_view_part(&own->spec.view, true)
                               : nf_shown_view(own->spec.op, own->spec.view)};
}

void nf_put_element_name(FILE *out, const nf_named_input *named, int64_t position) {
  int64_t at[NF_MAX_RANK] = {0};
  nf_view_coordinates(&named->view, position, at);
  fputs(named->name, out);
  nf_put_list(out, at, named->view.rank);
}

static void put_view(FILE *out, const nf_view *view, bool has_axes) {
  int64_t axes[NF_MAX_RANK];
  int count = 0;
  for (int d = 0; d < view->rank; d++)
    if (nf_view_reduces(view, d))
      axes[count++] = d;
  fputs("shape ", out);
  nf_put_list(out, view->shape, view->rank);
  if (has_axes && count == 1) {
    fprintf(out, ", axis %" PRId64, axes[0]);
  } else if (has_axes) {
    fputs(", axes ", out);
    nf_put_list(out, axes, count);
  }
  if (nf_view_needs(view) & (NF_TAKES_STRIDES | NF_TAKES_REVERSED | NF_TAKES_BROADCAST)) {
    fputs(", strides ", out);
    nf_put_list(out, view->strides, view->rank);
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

// Of many values, shows the failing slice's NaNs and infinities, and then its first other ones.
static void put_marks(FILE *out, const nf_named_input *named, int64_t slice) {
  const nf_input *input = named->input;
  const nf_format *f = nf_spec_format(&input->spec);
  const int64_t length = nf_view_length(&input->spec.view), start = nf_max(slice, 0) * length;
  const int64_t bulk = nf_input_stored_count(input);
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

int64_t nf_telling_row(const nf_input *input) {
  const nf_format *f = nf_spec_format(&input->spec);
  int64_t at = input->mark_count ? input->marks->position : 0;
  for (int64_t i = input->mark_count - 1; !f->is_integer && i >= 0; i--)
    at = nf_magnitude(f, input->marks[i].bits) >= f->top ? input->marks[i].position : at;
  return at / nf_max(nf_view_length(&input->spec.view), 1);
}

// "rows 1, n 2; x: [0, nan]; w: [1, 1]". A scalar that is fixed is left out.
static char *describe_named(const nf_input *input) {
  const nf_spec *spec = &input->spec;
  const nf_signature *s = nf_signature_of(spec);
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (int i = 0; i < s->param_count; i++) {
    const nf_format *f = &nf_formats[nf_held_dtype(spec, &s->params[i])];
    if (!nf_is_fixed(&s->params[i].domain))
      fprintf(out, "%s%s %s", ftell(out) ? ", " : "", s->params[i].name,
              nf_number_print(f, (nf_bits)spec->params[i] & nf_all_bits(f)).text);
  }
  for (int t = 0; t < s->input_count; t++) {
    const nf_named_input named = nf_named_part(input, 1 + t);
    fprintf(out, spec->layouts[t] ? "%s%s (%s): " : "%s%s: %.0s", ftell(out) ? "; " : "",
            named.name, nf_named_layouts[spec->layouts[t]]);
    put_values(out, &named, nf_telling_row(named.input));
  }
  return nf_text_close(&text);
}

char *nf_describe_input(const nf_input *input, int64_t slice) {
  if (nf_has_named_sizes(input->spec.op))
    return describe_named(input);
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
