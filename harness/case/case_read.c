#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/case/arguments.h"
#include "harness/case/case_file.h"
#include "harness/case/extras.h"
#include "harness/case/limits.h"
#include "harness/case/notation.h"
#include "reference/evaluation.h"

#include <inttypes.h>

static bool read_name(const json_t *object, const char *key, const nf_vocabulary *words,
                      int *member, nf_error *error) {
  const char *text = NULL;
  if (!nf_json_text(object, key, &text, error))
    return false;
  if (!text)
    return nf_bad_input(error, "\"%s\" is missing", key);
  return words->parse(text, member, error) || nf_failed_in(error, "\"%s\"", key);
}

// Reads a list of at most NF_MAX_RANK integers. A lone integer is a list of one.
static bool read_list(const json_t *object, const char *key, int64_t least, int64_t most,
                      int64_t list[NF_MAX_RANK], int *count, nf_error *error) {
  const json_t *array = json_object_get(object, key);
  if (!array)
    return nf_bad_input(error, "\"%s\" is missing", key);
  size_t size = json_is_array(array) ? json_array_size(array) : 1;
  if (size > NF_MAX_RANK)
    return nf_bad_input(error, "\"%s\" has %zu entries; the limit on rank is %d", key, size,
                        NF_MAX_RANK);
  *count = (int)size;
  for (int i = 0; i < *count; i++) {
    const json_t *entry = json_is_array(array) ? json_array_get(array, (size_t)i) : array;
    if (!nf_json_as_integer(entry, &list[i]) || list[i] < least || list[i] > most)
      return nf_bad_input(error, "%s[%d] must be an integer from %" PRId64 " to %" PRId64, key, i,
                          least, most);
  }
  return true;
}

static bool read_axes(const json_t *object, nf_view *view, nf_error *error) {
  int64_t axes[NF_MAX_RANK];
  int count = 0;
  if (!read_list(object, "axes", -view->rank, view->rank - 1, axes, &count, error))
    return false;
  for (int i = 0; i < count; i++) {
    int axis = (int)(axes[i] < 0 ? axes[i] + view->rank : axes[i]);
    if (nf_view_reduces(view, axis))
      return nf_bad_input(error, "\"axes\" names axis %d twice", axis);
    view->axes |= 1U << axis;
  }
  return true;
}

// Only a reduction must name its axes. Other ops default to the usual axes of their form.
static bool read_view(const json_t *object, nf_op_form form, nf_view *view, nf_error *error) {
  const bool has_axes = form == NF_ALONG_AXES || json_object_get(object, "axes");
  if (!read_list(object, "shape", 0, NF_HUGE, view->shape, &view->rank, error) ||
      (has_axes && !read_axes(object, view, error)))
    return false;
  if (!has_axes)
    view->axes = nf_usual_axes(form, view->rank);
  if (form == NF_FLAT_ARRAY && (view->rank == 0 || view->rank == NF_MAX_RANK))
    return nf_bad_input(error, "\"shape\" must have from 1 to %d dims", NF_MAX_RANK - 1);
  double count = 1, span = 0;
  for (int d = 0; d < view->rank; d++)
    count *= (double)nf_max(view->shape[d], 1);
  if (count > (double)NF_HUGE)
    return nf_bad_input(error, "\"shape\" has more than the limit of 2^40 elements");
  nf_view_make_contiguous(view);
  int strides = view->rank;
  if (json_object_get(object, "strides") &&
      !read_list(object, "strides", -NF_HUGE, NF_HUGE, view->strides, &strides, error))
    return false;
  if (strides != view->rank)
    return nf_bad_input(error, "\"strides\" has %d entries, and \"shape\" has %d", strides,
                        view->rank);
  for (int d = 0; d < view->rank; d++)
    span += (double)nf_max(view->shape[d] - 1, 0) * (double)llabs(view->strides[d]);
  if (span > (double)NF_HUGE)
    return nf_bad_input(error, "\"strides\" span more than the limit of 2^40 elements");
  return nf_json_integer(object, "offset", 0, NF_HUGE, &view->offset, error);
}

// Files count positions row-major over the whole shape.
static bool read_element(nf_input *input, int64_t row_major, const json_t *value, nf_error *error) {
  nf_bits bits;
  if (!nf_number_from_json(nf_spec_format(&input->spec), value, &bits, error))
    return false;
  nf_view whole = input->spec.view;
  whole.axes = 0;
  int64_t coordinates[NF_MAX_RANK];
  nf_view_coordinates(&whole, row_major, coordinates);
  nf_input_add(input, nf_view_position(&input->spec.view, coordinates), bits);
  return true;
}

// Reads lists that are nested like the shape, from `axis` inward.
static bool read_nested(nf_input *input, const json_t *value, int axis, nf_error *error) {
  const nf_view *view = &input->spec.view;
  if (axis == view->rank)
    return read_element(input, input->mark_count, value, error) ||
           nf_failed_in(error, "\"values\", element %" PRId64, input->mark_count);
  if (!json_is_array(value) || (int64_t)json_array_size(value) != view->shape[axis])
    return nf_bad_input(error,
                        "\"values\", at element %" PRId64 ": axis %d needs a list of %" PRId64,
                        input->mark_count, axis, view->shape[axis]);
  for (size_t i = 0; i < json_array_size(value); i++)
    if (!read_nested(input, json_array_get(value, i), axis + 1, error))
      return false;
  return true;
}

static bool read_values(nf_input *input, const json_t *values, nf_error *error) {
  if (!json_is_array(values) || json_is_array(json_array_get(values, 0)))
    return read_nested(input, values, 0, error);
  int64_t count = nf_view_count(&input->spec.view);
  if ((int64_t)json_array_size(values) != count)
    return nf_bad_input(error, "\"values\" has %zu elements, and \"shape\" needs %" PRId64,
                        json_array_size(values), count);
  for (int64_t i = 0; i < count; i++)
    if (!read_element(input, i, json_array_get(values, (size_t)i), error))
      return nf_failed_in(error, "values[%" PRId64 "]", i);
  return true;
}

static bool read_set(nf_input *input, json_t *set, nf_error *error) {
  if (!json_is_object(set))
    return nf_bad_input(error, "\"set\" must be an object, such as {\"7\": \"nan\"}");
  int64_t count = nf_view_count(&input->spec.view);
  for (void *at = json_object_iter(set); at; at = json_object_iter_next(set, at)) {
    const char *key = json_object_iter_key(at);
    bool plain = *key && !key[strspn(key, "0123456789")] && (key[0] != '0' || !key[1]);
    int64_t position = strtoll(key, NULL, 10);
    if (!plain || position >= count)
      return nf_bad_input(error, "\"set\": \"%s\" is not a position below %" PRId64, key, count);
    if (!read_element(input, position, json_object_iter_value(at), error))
      return nf_failed_in(error, "set[\"%s\"]", key);
  }
  return true;
}

// Counts the elements at an address, without a pass over the whole tensor.
static int64_t count_aliases(const nf_view *view, int axis, int64_t address) {
  if (axis == view->rank)
    return address == 0;
  if (view->strides[axis] == 0)
    return view->shape[axis] * count_aliases(view, axis + 1, address);
  int64_t low = 0, high = 0, total = 0, stride = view->strides[axis];
  for (int d = axis + 1; d < view->rank; d++)
    *(view->strides[d] < 0 ? &low : &high) += (view->shape[d] - 1) * view->strides[d];
  int64_t a = (address - low) / stride, b = (address - high) / stride;
  for (int64_t i = nf_max(nf_min(a, b), 0); i <= nf_max(a, b) && i < view->shape[axis]; i++)
    total += count_aliases(view, axis + 1, address - i * stride);
  return total;
}

static bool check_shared_memory(const nf_input *input, nf_error *error) {
  const nf_view *view = &input->spec.view;
  if (!(nf_view_needs(view) & NF_TAKES_BROADCAST))
    return true;
  nf_input memory = {.fill = input->fill};
  for (int64_t i = 0; i < input->mark_count; i++)
    nf_input_add(&memory, nf_view_address(view, input->marks[i].position), input->marks[i].bits);
  nf_input_sort(&memory);
  bool ok = true;
  for (int64_t i = 0, n; ok && i < memory.mark_count; i += n) {
    const nf_mark *first = &memory.marks[i];
    n = 1;
    while (i + n < memory.mark_count && memcmp(first, first + n, sizeof *first) == 0)
      n++;
    ok = n == count_aliases(view, 0, first->position - nf_view_origin(view));
  }
  nf_input_free(&memory);
  return ok || nf_bad_input(error, "\"strides\" put elements with different values in one place");
}

static bool read_values_file(const char *name, const char *beside, nf_input *input,
                             nf_error *error) {
  if (!beside || strchr(name, '/'))
    return nf_bad_input(error, "\"values_file\" must name a file beside the case's own");
  const nf_spec spec = input->spec;
  const size_t needed = (size_t)(nf_view_count(&spec.view) * nf_spec_format(&spec)->size);
  size_t size = 0;
  char *folder = nf_folder_of(beside), *path = nf_sprintf("%s/%s", folder, name);
  char *bytes = nf_read_file(path, needed + (1 << 20), &size, error);
  const bool ok =
      bytes && (size == needed || nf_bad_input(error, "%s has %zu bytes, and \"shape\" needs %zu",
                                               path, size, needed));
  if (ok) {
    nf_dense *dense = nf_dense_new(&spec);
    memcpy(dense->values, bytes, size);
    *input = nf_input_from_dense(&spec, dense);
    nf_input_resolve_aliases(input);
  }
  free(bytes);
  free(path);
  free(folder);
  return ok;
}

static bool read_elements(const json_t *object, const char *beside, nf_input *input,
                          nf_error *error) {
  const json_t *values = json_object_get(object, "values"), *fill = json_object_get(object, "fill");
  json_t *set = json_object_get(object, "set");
  if (json_object_get(object, "values_file") && !values && !fill && !set)
    return read_values_file(nf_text_at(object, "values_file"), beside, input, error);
  if (json_object_get(object, "values_file") || (values ? fill || set : !fill))
    return nf_bad_input(error, "give either \"values\", or \"fill\" with an optional \"set\"");
  if (fill && !nf_number_from_json(nf_spec_format(&input->spec), fill, &input->fill, error))
    return nf_failed_in(error, "\"fill\"");
  if ((values && !read_values(input, values, error)) || (set && !read_set(input, set, error)))
    return false;
  nf_input_normalize(input);
  return check_shared_memory(input, error);
}

static bool check_call_keys(json_t *object, nf_op op, bool is_whole_case, nf_error *error) {
  static const char *const of_calls[] = {"op",      "dtype",       "shape",   "axes",
                                         "values",  "values_file", "fill",    "set",
                                         "strides", "offset",      "schedule"};
  static const char *const of_cases[] = {"format", "before", "repeat", "fresh", "note"};
  const char *keys[NF_COUNT(of_calls) + NF_COUNT(of_cases) + NF_MOST_PARAMS + NF_MOST_EXTRAS + 1] =
      {0};
  int count = NF_COUNT(of_calls);
  memcpy(keys, of_calls, sizeof of_calls);
  for (int i = 0; is_whole_case && i < NF_COUNT(of_cases); i++)
    keys[count++] = of_cases[i];
  for (const nf_param *p = nf_ops[op]->params; p->name; p++)
    keys[count++] = p->name;
  for (const nf_extra *e = nf_ops[op]->extras; e->name; e++)
    keys[count++] = e->name;
  return nf_json_check_keys(object, keys, error);
}

// The number of outputs may be omitted if a list of offsets or initial values implies it.
static bool read_output_count(const json_t *object, nf_spec *spec, nf_error *error) {
  const nf_op_row *op = nf_ops[spec->op];
  spec->params[0] = -1;
  for (const nf_extra *e = op->extras; e->name; e++)
    if ((e->role == NF_BOUNDS || e->role == NF_STARTS) &&
        json_is_array(json_object_get(object, e->name)))
      spec->params[0] = nf_max(
          (int64_t)json_array_size(json_object_get(object, e->name)) - (e->role == NF_BOUNDS), 0);
  return nf_json_integer(object, op->params[0].name, 1, NF_HUGE, &spec->params[0], error) &&
         (spec->params[0] >= 0 || nf_bad_input(error, "\"%s\" is missing", op->params[0].name));
}

static bool read_params(const json_t *object, nf_spec *spec, nf_error *error) {
  const nf_param *params = nf_ops[spec->op]->params;
  if (nf_counts_its_outputs(spec->op) && !read_output_count(object, spec, error))
    return false;
  for (int i = 0; params[i].name; i++) {
    const json_t *value = json_object_get(object, params[i].name);
    if (!value && params[i].kind != NF_IMPLIED && (params[i].kind == NF_ELEMENT || params[i].least))
      return nf_bad_input(error, "\"%s\" is missing", params[i].name);
    if (params[i].kind == NF_ELEMENT &&
        !nf_number_from_json(nf_spec_format(spec), value, (nf_bits *)&spec->params[i], error))
      return nf_failed_in(error, "\"%s\"", params[i].name);
    if (params[i].kind != NF_ELEMENT &&
        !nf_json_integer(object, params[i].name, params[i].least, NF_HUGE, &spec->params[i], error))
      return false;
  }
  const char *refusal = nf_spec_refusal(spec);
  if (refusal)
    return nf_bad_input(error, "this is no call of %s: %s", nf_op_name(spec->op), refusal);
  const nf_spec given = *spec;
  nf_spec_fit(spec);
  for (int i = 0; params[i].name; i++)
    if (json_object_get(object, params[i].name) && given.params[i] != spec->params[i])
      return nf_bad_input(error, "\"%s\" is %" PRId64 ", and the rest makes it %" PRId64,
                          params[i].name, given.params[i], spec->params[i]);
  return true;
}

// Each extra input is a list, or an object with the same keys that give the values of x. The
// outputs' initial values default to the op's identity.
static bool read_extras(const json_t *object, const char *beside, nf_input *input,
                        nf_error *error) {
  static const char *const keys[] = {"values", "values_file", "fill", "set", NULL};
  input->extras = nf_extras_new(&input->spec);
  for (int part = 1; part < nf_part_count(input); part++) {
    const nf_extra *extra = &nf_ops[input->spec.op]->extras[part - 1];
    json_t *given = json_object_get(object, extra->name);
    nf_input *own = nf_part(input, part);
    own->spec = nf_extra_spec(&input->spec, part - 1);
    own->fill = given ? 0 : nf_extreme(nf_spec_format(&own->spec), !nf_op_is_max(input->spec.op));
    if (!given && extra->role != NF_STARTS)
      return nf_bad_input(error, "\"%s\" is missing", extra->name);
    if (given && !(json_is_object(given) ? nf_json_check_keys(given, keys, error) &&
                                               read_elements(given, beside, own, error)
                                         : read_values(own, given, error)))
      return nf_failed_in(error, "\"%s\"", extra->name);
    nf_input_normalize(own);
  }
  return nf_extras_check(input, error);
}

static const json_t *argument_named(const json_t *list, const char *name, nf_error *error) {
  for (size_t i = 0; i < json_array_size(list); i++)
    if (strcmp(nf_text_at(json_array_get(list, i), "name"), name) == 0)
      return json_array_get(list, i);
  nf_error_set(error, NF_EXIT_BAD_INPUT, "\"arguments\" has none named %s", name);
  return NULL;
}

static bool read_named_params(const json_t *list, nf_spec *spec, nf_error *error) {
  static const char *const keys[] = {"name", "value", NULL};
  const nf_signature *s = nf_signature_of(spec);
  for (int i = 0; i < s->param_count; i++) {
    const nf_format *f = &nf_formats[nf_held_dtype(spec, &s->params[i])];
    json_t *given = (json_t *)argument_named(list, s->params[i].name, error);
    nf_bits bits = 0;
    if (!given && nf_is_fixed(&s->params[i].domain)) {
      const nf_binding b = nf_binding_of(spec);
      nf_set_param(spec, i, nf_evaluate(&b, s->params[i].domain.singles[0]));
      continue;
    }
    if (!given)
      return false;
    if (!nf_json_check_keys(given, keys, error) ||
        !nf_number_from_json(f, json_object_get(given, "value"), &bits, error))
      return nf_failed_in(error, "%s", s->params[i].name);
    spec->params[i] = f->is_integer ? nf_number_of(f, bits).whole : (int64_t)bits;
  }
  const char *refusal = nf_spec_refusal(spec);
  if (!refusal)
    nf_spec_fit(spec);
  return !refusal || nf_bad_input(error, "this is no call of its signature: %s", refusal);
}

static bool read_named_tensors(const json_t *list, const char *beside, nf_input *input,
                               nf_error *error) {
  static const char *const keys[] = {"name", "layout", "values", "values_file",
                                     "fill", "set",    NULL};
  const nf_signature *s = nf_signature_of(&input->spec);
  input->extras = nf_extras_new(&input->spec);
  for (int t = 0; t < s->input_count; t++) {
    json_t *given = (json_t *)argument_named(list, s->tensors[t].name, error);
    const char *layout = nf_named_layouts[0];
    int number = 0;
    if (!given)
      return false;
    input->extras[t].spec = nf_extra_spec(&input->spec, t);
    if (!nf_json_check_keys(given, keys, error) || !nf_json_text(given, "layout", &layout, error) ||
        !nf_choose(layout, nf_named_layouts, &number, error) ||
        !read_elements(given, beside, &input->extras[t], error))
      return nf_failed_in(error, "%s", s->tensors[t].name);
    input->spec.layouts[t] = (uint8_t)number;
  }
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *name = nf_text_at(json_array_get(list, i), "name");
    bool is_known = nf_param_named(s, name) >= 0;
    for (int t = 0; t < s->input_count; t++)
      is_known |= strcmp(s->tensors[t].name, name) == 0;
    if (!is_known || argument_named(list, name, error) != json_array_get(list, i))
      return nf_bad_input(error,
                          is_known ? "\"arguments\" has %s twice"
                                   : "its signature has no input or size \"%s\"",
                          name);
  }
  return true;
}

// A built-in op's signature is there for the reader alone.
static bool read_named_call(json_t *object, const char *beside, bool is_whole_case, nf_input *input,
                            nf_error *error) {
  static const char *const keys[] = {"format", "before",   "repeat",    "fresh",     "note", "op",
                                     "dtype",  "schedule", "signature", "arguments", NULL};
  const json_t *list = json_object_get(object, "arguments");
  const char *text = NULL;
  nf_signature signature;
  if (!nf_json_check_keys(object, keys + (is_whole_case ? 0 : 5), error) ||
      !nf_json_text(object, "signature", &text, error))
    return false;
  if (input->spec.op == nf_kernel_op) {
    if (!text || !nf_signature_read(text, &signature, error))
      return text ? nf_failed_in(error, "\"signature\"")
                  : nf_bad_input(error, "\"signature\" is missing");
    input->spec.signature = nf_signature_keep(&signature)->id;
  }
  if (!json_is_array(list))
    return nf_bad_input(error,
                        "\"arguments\" must be a list, such as [{\"name\": \"n\", \"value\": 4}]");
  return read_named_params(list, &input->spec, error) &&
         read_named_tensors(list, beside, input, error);
}

static bool read_call(json_t *object, const char *beside, bool is_whole_case, nf_input *input,
                      nf_error *error) {
  int op = 0, dtype = 0;
  int64_t schedule = 0;
  const bool has_op = json_object_get(object, "op");
  op = json_object_get(object, "signature") ? nf_kernel_op : op;
  if ((has_op && !read_name(object, "op", &nf_op_words, &op, error)) ||
      (!nf_has_named_sizes(op) && (!check_call_keys(object, op, is_whole_case, error) ||
                                   !read_name(object, "op", &nf_op_words, &op, error))) ||
      !read_name(object, "dtype", &nf_dtype_words, &dtype, error) ||
      !nf_json_integer(object, "schedule", 0, UINT32_MAX, &schedule, error))
    return false;
  input->spec = (nf_spec){op, (nf_dtype)dtype, .schedule = (uint32_t)schedule};
  if (nf_has_named_sizes(op))
    return read_named_call(object, beside, is_whole_case, input, error);
  return read_view(object, nf_family_of(op)->form, &input->spec.view, error) &&
         read_elements(object, beside, input, error) && read_params(object, &input->spec, error) &&
         read_extras(object, beside, input, error);
}

static bool read_case(json_t *object, const char *beside, nf_case *c, nf_error *error) {
  int64_t repeat = 1;
  const char *note = NULL;
  if (!nf_json_check_format(object, 2, error) ||
      !nf_json_integer(object, "repeat", 1, NF_MAX_REPEAT, &repeat, error) ||
      !nf_json_text(object, "note", &note, error))
    return false;
  const json_t *before = json_object_get(object, "before");
  if (before && (!json_is_array(before) || json_array_size(before) > NF_MAX_BEFORE))
    return nf_bad_input(error, "\"before\" must be a list of at most %d calls", NF_MAX_BEFORE);
  if (json_object_get(object, "fresh") && !json_is_boolean(json_object_get(object, "fresh")))
    return nf_bad_input(error, "\"fresh\" must be true or false");
  c->is_fresh = json_is_true(json_object_get(object, "fresh"));
  c->repeat = (int)repeat;
  c->before = (int)json_array_size(before);
  for (int i = 0; i < c->before; i++) {
    json_t *call = json_array_get(before, (size_t)i);
    if (!read_call(call, beside, false, &c->calls[i], error))
      return nf_failed_in(error, "before[%d]", i);
  }
  return read_call(object, beside, true, &c->calls[c->before], error);
}

bool nf_case_of_file(json_t *object, const char *path, nf_case *c, nf_error *error) {
  *c = (nf_case){0};
  const bool ok = read_case(object, path, c, error);
  if (!ok)
    nf_case_free(c);
  return ok || (path && nf_failed_in(error, "%s", path));
}

bool nf_case_from_json(json_t *object, nf_case *c, nf_error *error) {
  return nf_case_of_file(object, NULL, c, error);
}

bool nf_case_load(const char *path, nf_case *c, nf_error *error) {
  json_t *object = nf_json_load(path, error);
  const bool ok = object && nf_case_of_file(object, path, c, error);
  json_decref(object);
  return ok;
}
