#include "harness/case/limits.h"

#include "harness/base/util.h"
#include "reference/binding.h"

#include <stdio.h>

static const nf_range *find_range(const nf_param_limits *params, const char *name,
                                  int (*compare)(const char *, const char *)) {
  for (int i = 0; i < params->count; i++)
    if (compare(params->items[i].name, name) == 0)
      return &params->items[i].range;
  return NULL;
}

const nf_range *nf_param_range(const nf_param_limits *params, const char *name) {
  return find_range(params, name, strcasecmp);
}

// In a signature, two names may differ only in their letter case.
bool nf_range_of_param(const nf_limits *limits, const nf_spec *spec, int param, nf_range *range) {
  const nf_signature *s = nf_signature_of(spec);
  const nf_range *own = find_range(&limits->params, s->params[param].name, strcmp),
                 *general = param == nf_main_size(s)                     ? &limits->length
                            : strcmp(s->params[param].name, "rows") == 0 ? &limits->rows
                                                                         : NULL;
  *range = own && general ? nf_range_intersect(*own, *general)
           : own          ? *own
           : general      ? *general
                          : NF_ANY_SIZE;
  return own || general;
}

nf_spec nf_spec_within(const nf_limits *limits, nf_op op, nf_dtype dtype) {
  return (nf_spec){op, dtype,
                   .signature = op == nf_kernel_op ? nf_signature_keep(&limits->signature)->id : 0};
}

void nf_limits_adopt(const nf_limits *limits, nf_spec *spec) {
  if (spec->signature && limits->signature.id &&
      nf_have_same_arguments(nf_signature_of(spec), &limits->signature))
    spec->signature = nf_signature_keep(&limits->signature)->id;
}

static bool narrow(nf_param_limits *params, const char *name, nf_range range, nf_error *error) {
  nf_range *own = (nf_range *)find_range(params, name, strcmp);
  if (!own && params->count == NF_COUNT(params->items))
    return nf_bad_input(error, "at most %d parameters can be bounded", params->count);
  if (!own) {
    snprintf(params->items[params->count].name, sizeof params->items->name, "%s", name);
    own = &params->items[params->count++].range;
    *own = NF_ANY_SIZE;
  }
  *own = nf_range_intersect(*own, range);
  return own->min <= own->max || nf_bad_input(error, "its bounds leave no value for %s", name);
}

bool nf_param_limits_add(nf_param_limits *params, const nf_param_limits *more, nf_error *error) {
  for (int i = 0; i < more->count; i++)
    if (!narrow(params, more->items[i].name, more->items[i].range, error))
      return false;
  return true;
}

bool nf_param_limits_parse(const char *text, nf_param_limits *params, nf_error *error) {
  for (text += strspn(text, " \t\n"); *text; text += strspn(text, " \t\n")) {
    char name[32], sizes[1024];
    int used = 0;
    nf_range range;
    if (sscanf(text, "%31[^= \t] = %1023[0-9:,]%n", name, sizes, &used) != 2)
      return nf_bad_input(error, "\"%s\" is not NAME=N, NAME=MIN:MAX[:STEP] or NAME=A,B,C", text);
    if (!nf_range_parse_list(sizes, &range, error) || !narrow(params, name, range, error))
      return false;
    text += used;
  }
  return true;
}

void nf_limits_fit_params(const nf_limits *limits, nf_spec *spec) {
  const nf_op_row *op = nf_ops[spec->op];
  for (int i = 0; op->params[i].name; i++) {
    const nf_range *range = nf_param_range(&limits->params, op->params[i].name);
    if (range && !nf_range_has(*range, spec->params[i])) // wrapped, not clamped to an end
      spec->params[i] =
          range->listed ? range->list[spec->params[i] % range->listed]
                        : nf_range_clamp(*range, range->min + spec->params[i] %
                                                                  (range->max - range->min + 1));
  }
  if (limits->most_ids && op->extras[0].name && op->extras[0].role == NF_IDS)
    spec->params[0] = nf_min(spec->params[0], limits->most_ids);
  if (op->family->make_room)
    op->family->make_room(spec);
  nf_spec_fit(spec);
}

int64_t nf_spec_bytes(const nf_spec *spec) {
  return nf_max(nf_view_span(&spec->view), nf_view_count(&spec->view)) * nf_spec_format(spec)->size;
}

int64_t nf_max_elements(const nf_limits *limits, nf_op op, nf_dtype dtype) {
  const int64_t room = limits->max_bytes / nf_formats[dtype].size;
  if (nf_has_named_sizes(op))
    return nf_most_slices(limits->max_bytes / 4);
  return op < NF_BASIC_COUNT
             ? room
             : nf_min(room, nf_most_slices(limits->max_bytes / (nf_is_arithmetic(op) ? 4 : 1)));
}

void nf_limits_fit_values(const nf_limits *limits, const nf_spec *spec, void *const *inputs) {
  for (int part = nf_first_part(spec); limits->bars_nan && part <= nf_extra_count(spec); part++) {
    const nf_spec own = nf_part_spec(spec, part);
    const nf_format *f = nf_spec_format(&own);
    for (int64_t i = 0, count = nf_view_count(&own.view); i < count; i++)
      nf_store(f->size, inputs[part], i, nf_without_nan(f, nf_load(f->size, inputs[part], i)));
  }
}

static const char *params_refusal(const nf_limits *limits, const nf_spec *spec) {
  const nf_op_row *op = nf_ops[spec->op];
  const char *illegal = nf_spec_refusal(spec);
  for (int i = 0; !illegal && op->params[i].name; i++) {
    const nf_range *range = nf_param_range(&limits->params, op->params[i].name);
    if (range && !nf_range_has(*range, spec->params[i]))
      return "a parameter outside the limits";
  }
  if (!illegal && limits->most_ids && op->extras[0].name && op->extras[0].role == NF_IDS &&
      spec->params[0] > limits->most_ids)
    return "more outputs than its ids can count";
  return illegal;
}

static const char *named_refusal(const nf_limits *limits, const nf_spec *spec) {
  if (spec->signature && spec->signature != limits->signature.id)
    return "another signature";
  const char *illegal = nf_spec_refusal(spec);
  if (illegal)
    return illegal;
  const nf_binding b = nf_binding_of(spec);
  nf_range range;
  for (int i = 0; i < b.signature->param_count; i++)
    if (nf_range_of_param(limits, spec, i, &range) && !nf_range_has(range, spec->params[i]))
      return "a size outside the limits";
  for (int t = 0; t < b.signature->tensor_count; t++) {
    const nf_declaration *d = &b.signature->tensors[t];
    if (t < b.signature->input_count && spec->layouts[t] && !d->is_strided)
      return "a layout that the target does not take";
    if (d->type == NF_TYPE_I && limits->most_ids && nf_view_length(&spec->view) > limits->most_ids)
      return "a length that its indices cannot count";
    if (nf_tensor_count(&b, t) * nf_formats[nf_held_dtype(spec, d)].size >
        (double)limits->max_bytes)
      return "more bytes than --max-bytes";
  }
  return nf_count_elements(spec, true) > (double)nf_max_elements(limits, spec->op, spec->dtype)
             ? "more bytes than --max-bytes"
             : NULL;
}

const char *nf_limits_refusal(const nf_limits *limits, const nf_spec *spec) {
  if (!((limits->ops >> spec->op) & 1))
    return "another op";
  if (!((limits->dtypes >> spec->dtype) & 1))
    return "another dtype";
  if (nf_has_named_sizes(spec->op))
    return nf_op_takes(spec->op, spec->dtype) ? named_refusal(limits, spec) : "another dtype";
  const char *illegal = spec->op < NF_BASIC_COUNT ? NULL : params_refusal(limits, spec);
  if (illegal)
    return illegal;
  unsigned lacks = nf_spec_needs(spec) & ~limits->takes;
  if (limits->takes & NF_TAKES_ALL_AXES && nf_view_is_whole(&spec->view))
    lacks &= ~(unsigned)NF_TAKES_AXIS_SETS;
  if (lacks)
    return lacks & NF_TAKES_EMPTY ? "an empty input" : "a layout that the target does not take";
  if (!nf_range_has(limits->length, nf_view_length(&spec->view)))
    return "a length outside the limits";
  if (!nf_range_has(limits->rows, nf_view_slices(&spec->view)) &&
      nf_family_of(spec->op)->form != NF_FLAT_ARRAY)
    return "a number of rows outside the limits";
  if (nf_spec_bytes(spec) > limits->max_bytes ||
      nf_output_count(spec) > nf_most_slices(limits->max_bytes) ||
      nf_view_count(&spec->view) > nf_max_elements(limits, spec->op, spec->dtype))
    return "more bytes than --max-bytes";
  return NULL;
}
