#include "harness/base/files.h"
#include "harness/case/arguments.h"
#include "harness/case/case_file.h"
#include "harness/case/notation.h"

#include <inttypes.h>
#include <xxhash.h>

static size_t dense_bytes(const nf_input *input) {
  return (size_t)(nf_input_stored_count(input) * nf_spec_format(&input->spec)->size);
}

// The file is named for a hash of its content, so that the case's text identifies the case.
static json_t *values_file(const nf_input *input) {
  return json_sprintf("values-%016" PRIx64 ".bin",
                      XXH3_64bits(input->dense->values, dense_bytes(input)));
}

bool nf_case_write_values(const nf_case *c, const char *folder, nf_error *error) {
  bool ok = true;
  for (const nf_input *call = c->calls; call <= c->calls + c->before; call++) {
    for (int part = 0; ok && part < nf_part_count(call); part++) {
      const nf_input *input = nf_part(call, part);
      json_t *name = input->dense ? values_file(input) : NULL;
      ok = !name || nf_write_bytes(folder, json_string_value(name), input->dense->values,
                                   dense_bytes(input), error);
      json_decref(name);
    }
  }
  return ok;
}

// The shortest decimal is slow to find, so a long list of floats is written as bits.
static json_t *element_to_json(const nf_input *input, nf_bits x) {
  const nf_format *f = nf_spec_format(&input->spec);
  return input->mark_count > 4096 && !f->is_integer
             ? json_sprintf("bits:0x%0*" PRIx64, 2 * f->size, x)
             : nf_number_to_json(f, x);
}

static void put_elements(json_t *object, const nf_input *input) {
  const nf_format *f = nf_spec_format(&input->spec);
  const nf_view *view = &input->spec.view;
  nf_view whole = *view; // its slice order is the row-major order that files use
  whole.axes = 0;
  int64_t count = nf_view_count(view), coordinates[NF_MAX_RANK];
  if (input->dense) {
    json_object_set_new(object, "values_file", values_file(input));
    return;
  }
  if (count <= 16 || input->mark_count > count / 2) {
    json_t *values = json_array();
    for (int64_t i = 0; i < count; i++) {
      nf_view_coordinates(&whole, i, coordinates);
      nf_bits x = nf_input_at(input, nf_view_position(view, coordinates));
      json_array_append_new(values, element_to_json(input, x));
    }
    json_object_set_new(object, "values", values);
    return;
  }
  json_object_set_new(object, "fill", nf_number_to_json(f, input->fill));
  if (input->mark_count == 0)
    return;
  json_t *set = json_object();
  for (int64_t i = 0; i < input->mark_count; i++) {
    char key[32];
    nf_view_coordinates(view, input->marks[i].position, coordinates);
    snprintf(key, sizeof key, "%" PRId64, nf_view_position(&whole, coordinates));
    json_object_set_new(set, key, element_to_json(input, input->marks[i].bits));
  }
  json_object_set_new(object, "set", set);
}

static void put_arguments(json_t *object, const nf_input *input) {
  const nf_spec *spec = &input->spec;
  const nf_op_row *op = nf_ops[spec->op];
  for (int i = 0; op->params[i].name; i++)
    if (op->params[i].kind != NF_IMPLIED || input->extras)
      json_object_set_new(object, op->params[i].name,
                          op->params[i].kind == NF_ELEMENT
                              ? nf_number_to_json(nf_spec_format(spec), (nf_bits)spec->params[i])
                              : json_integer(spec->params[i]));
  for (int part = 1; part < nf_part_count(input); part++) {
    json_t *extra = json_object();
    put_elements(extra, nf_part(input, part));
    json_object_set(object, op->extras[part - 1].name,
                    json_object_get(extra, "values") ? json_object_get(extra, "values") : extra);
    json_decref(extra);
  }
}

// A list, since the names of two arguments may differ only in their letter case.
static json_t *put_named_call(json_t *object, const nf_input *input) {
  const nf_spec *spec = &input->spec;
  const nf_signature *s = nf_signature_of(spec);
  json_t *list = json_array();
  for (int i = 0; i < s->param_count; i++) {
    const nf_format *f = &nf_formats[nf_held_dtype(spec, &s->params[i])];
    json_array_append_new(
        list, json_pack("{ssso}", "name", s->params[i].name, "value",
                        nf_number_to_json(f, (nf_bits)spec->params[i] & nf_all_bits(f))));
  }
  for (int t = 0; t < s->input_count; t++) {
    json_t *own = json_pack("{ssss*}", "name", s->tensors[t].name, "layout",
                            spec->layouts[t] ? nf_named_layouts[spec->layouts[t]] : NULL);
    put_elements(own, &input->extras[t]);
    json_array_append_new(list, own);
  }
  json_object_update_new(object, json_pack("{ssssss}", "op", nf_op_name(spec->op), "signature",
                                           s->text, "dtype", nf_spec_format(spec)->name));
  if (spec->schedule)
    json_object_set_new(object, "schedule", json_integer(spec->schedule));
  json_object_set_new(object, "arguments", list);
  return object;
}

static json_t *put_call(json_t *object, const nf_input *input) {
  const nf_spec *spec = &input->spec;
  if (nf_has_named_sizes(spec->op))
    return put_named_call(object, input);
  const nf_view shown = nf_shown_view(spec->op, spec->view), *view = &shown;
  json_t *axes = json_array();
  for (int d = 0; d < view->rank; d++)
    if (nf_view_reduces(view, d))
      json_array_append_new(axes, json_integer(d));
  json_object_set_new(object, "op", json_string(nf_op_name(spec->op)));
  json_object_set_new(object, "dtype", json_string(nf_spec_format(spec)->name));
  json_object_set_new(object, "shape", nf_json_integers(view->shape, view->rank));
  json_object_set_new(object, "axes", axes);
  nf_view packed = *view;
  nf_view_make_contiguous(&packed);
  if (memcmp(packed.strides, view->strides, sizeof view->strides) != 0)
    json_object_set_new(object, "strides", nf_json_integers(view->strides, view->rank));
  if (view->offset)
    json_object_set_new(object, "offset", json_integer(view->offset));
  if (spec->schedule)
    json_object_set_new(object, "schedule", json_integer(spec->schedule));
  put_elements(object, input);
  put_arguments(object, input);
  return object;
}

json_t *nf_case_to_json(const nf_case *c) {
  int format = 1; // the oldest that can hold it
  for (int i = 0; i <= c->before; i++)
    format = nf_has_named_sizes(c->calls[i].spec.op) ? 2 : format;
  json_t *object = put_call(json_pack("{si}", "format", format), nf_case_input(c));
  if (c->repeat > 1)
    json_object_set_new(object, "repeat", json_integer(c->repeat));
  if (c->is_fresh && !c->before)
    json_object_set_new(object, "fresh", json_true());
  if (c->before) {
    json_t *before = json_array();
    for (int i = 0; i < c->before; i++)
      json_array_append_new(before, put_call(json_object(), &c->calls[i]));
    json_object_set_new(object, "before", before);
  }
  return object;
}

char *nf_case_print(const nf_case *c) {
  json_t *object = nf_case_to_json(c);
  char *text = nf_json_print(object);
  json_decref(object);
  return text;
}
