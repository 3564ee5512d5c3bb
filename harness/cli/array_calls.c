#include "harness/cli/array_calls.h"

#include "harness/base/util.h"
#include "harness/case/extras.h"
#include "harness/case/input_text.h"
#include "harness/case/npy.h"
#include "harness/cli/options.h"

#include <math.h>

typedef struct {
  const nf_archive *arrays;
  const nf_limits *limits;
  const char *lone_name; // that an archive's only array is taken to have, or NULL
  nf_error *error;
} source;

static int place_of(const source *s, const char *name) {
  return s->lone_name && strcmp(s->lone_name, name) == 0 ? 0 : nf_archive_find(s->arrays, name);
}

// `dtypes` are for nameless bytes.
static bool read_array(const source *s, const char *name, nf_mask dtypes, nf_array *array) {
  const int at = place_of(s, name);
  if (at < 0)
    return nf_bad_input(s->error, "it has no array named %s; save one as np.savez(path, %s=...)",
                        name, name);
  return nf_npy_parse(s->arrays->files[at].bytes, s->arrays->files[at].size, dtypes, array,
                      s->error) ||
         (!s->lone_name && nf_failed_in(s->error, "%s", name));
}

// Fills a part, whose spec is set. Another dtype is taken where no value changes by it.
static bool read_part(const source *s, const char *name, nf_input *part) {
  nf_array array;
  const nf_spec spec = part->spec;
  if (!read_array(s, name, nf_bit(spec.dtype), &array))
    return false;
  const int64_t count = nf_view_count(&spec.view);
  if (nf_view_count(&array.view) != count)
    return nf_bad_input(s->error, "%s has %lld elements, where %lld are due", name,
                        (long long)nf_view_count(&array.view), (long long)count);
  const nf_format *from = &nf_formats[array.dtype], *to = &nf_formats[spec.dtype];
  nf_input given = nf_array_input(&array, (1U << array.view.rank) - 1);
  nf_dense *dense = nf_dense_new(&spec);
  bool is_exact = true;
  for (int64_t i = 0; i < count; i++) {
    const nf_bits x = nf_input_at(&given, i);
    const double number = nf_to_double(from, x);
    const nf_bits own =
        from == to ? x : nf_nearest(to, isnan(number) && to->is_integer ? 0 : number);
    is_exact &= nf_to_double(to, own) == number || (isnan(number) && !to->is_integer);
    nf_store(to->size, dense->values, i, own);
  }
  nf_input_free(&given);
  *part = nf_input_from_dense(&spec, dense);
  return is_exact || nf_bad_input(s->error, "%s is %s, with values that %s cannot hold", name,
                                  from->name, to->name);
}

// From an array with one element, or else from --param. `*is_given` says whether either had it.
static bool read_number(const source *s, const char *name, double *number, bool *is_given) {
  const nf_range *range = nf_param_range(&s->limits->params, name);
  nf_array array;
  *is_given = range || place_of(s, name) >= 0;
  *number = range ? (double)range->min : 0;
  if (place_of(s, name) < 0)
    return true;
  if (!read_array(s, name, s->limits->dtypes, &array))
    return false;
  if (nf_view_count(&array.view) != 1)
    return nf_bad_input(s->error, "%s is to be one number", name);
  nf_input one = nf_array_input(&array, 0);
  *number = nf_to_double(&nf_formats[array.dtype], nf_input_at(&one, 0));
  nf_input_free(&one);
  return true;
}

static bool check_call(const source *s, nf_spec *spec) {
  const char *refusal = nf_spec_refusal(spec);
  if (!refusal)
    nf_spec_fit(spec);
  return !refusal ||
         nf_bad_input(s->error, "this is no call of %s: %s",
                      spec->signature ? "the signature" : nf_op_name(spec->op), refusal);
}

static bool read_params(const source *s, nf_spec *spec) {
  const nf_op_row *op = nf_ops[spec->op];
  for (int i = 0; op->params[i].name; i++) {
    const nf_param *p = &op->params[i];
    double number;
    bool is_given;
    if (!read_number(s, p->name, &number, &is_given))
      return false;
    if (!is_given && (p->kind == NF_ELEMENT || (p->kind == NF_SIZE && p->least)) &&
        !nf_counts_its_outputs(spec->op))
      return nf_bad_input(s->error,
                          p->kind == NF_ELEMENT ? "%s needs a .npz file with an array named %s"
                                                : "%s needs --param %s=N",
                          op->name, p->name);
    spec->params[i] =
        (int64_t)nf_nearest(p->kind == NF_ELEMENT ? nf_spec_format(spec) : &nf_formats[NF_I64],
                            isnan(number) && p->kind != NF_ELEMENT ? 0 : number);
  }
  for (const nf_extra *e = op->extras; e->name; e++) {
    nf_array array;
    if (!read_array(s, e->name, nf_bit(spec->dtype), &array))
      return false;
    if (e->role == NF_BOUNDS || e->role == NF_STARTS)
      spec->params[0] = nf_view_count(&array.view) - (e->role == NF_BOUNDS);
  }
  return check_call(s, spec);
}

static bool read_around_x(const source *s, nf_op op, const char *axes_text, nf_input *input) {
  nf_array x;
  unsigned axes = 0;
  if (!read_array(s, "x", s->limits->dtypes, &x) ||
      (axes_text && !nf_axes_parse(axes_text, x.view.rank, &axes, s->error)))
    return false;
  nf_spec spec = {op, x.dtype, x.view};
  spec.view.axes = axes_text ? axes : nf_usual_axes(nf_family_of(op)->form, x.view.rank);
  if (!read_params(s, &spec))
    return false;
  *input = nf_array_input(&x, nf_shown_view(op, spec.view).axes); // which decide the values' order
  input->spec = spec;
  input->extras = nf_extras_new(&spec);
  bool ok = true;
  for (int i = 0; ok && i < nf_extra_count(&spec); i++) {
    input->extras[i].spec = nf_extra_spec(&spec, i);
    ok = read_part(s, nf_ops[op]->extras[i].name, &input->extras[i]);
  }
  return ok && nf_extras_check(input, s->error);
}

static nf_mask dtypes_for(const source *s, const nf_declaration *d) {
  return d->type < NF_TYPE_T ? nf_bit(d->type) : s->limits->dtypes;
}

// The one param of the formula that is not known yet; or -1, if there are none or several.
static int only_unknown(const nf_signature *g, nf_formula dim, const bool *is_known) {
  int found = -1, count = 0;
  for (int i = 0; i < g->param_count; i++)
    if (!is_known[i] && nf_formula_uses(g, dim, i))
      found = i, count++;
  return count == 1 ? found : -1;
}

// A dim rises with each of its sizes, or else the shapes will not match.
static void solve(nf_spec *spec, int param, nf_formula dim, int64_t size) {
  nf_binding b = nf_binding_of(spec);
  int64_t low = 1;
  for (int64_t high = NF_HUGE; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    b.params[param] = (double)middle;
    if (nf_evaluate(&b, dim) < (double)size)
      low = middle + 1;
    else
      high = middle;
  }
  nf_set_param(spec, param, (double)low);
}

// An output's array, if there is one, may show a size too.
static bool read_shapes(const source *s, nf_spec *spec, bool *is_known) {
  const nf_signature *g = nf_signature_of(spec);
  for (int k = 0; k < g->tensor_count * nf_max(g->param_count, 1); k++) {
    const nf_declaration *d = &g->tensors[k % g->tensor_count];
    nf_array array;
    if (d >= g->tensors + g->input_count && place_of(s, d->name) < 0)
      continue;
    if (!read_array(s, d->name, dtypes_for(s, d), &array))
      return false;
    if (array.view.rank != d->rank)
      return nf_bad_input(s->error, "%s has %d dims, where %d are due", d->name, array.view.rank,
                          d->rank);
    for (int i = 0; i < d->rank; i++) {
      const int param = only_unknown(g, d->dims[i], is_known);
      if (param >= 0)
        solve(spec, param, d->dims[i], array.view.shape[i]), is_known[param] = true;
    }
  }
  return true;
}

static bool read_sizes(const source *s, nf_spec *spec) {
  const nf_signature *g = nf_signature_of(spec);
  bool is_known[NF_MOST_PARAMS] = {0};
  if (!read_shapes(s, spec, is_known))
    return false;
  for (int i = 0; i < g->param_count; i++) {
    const nf_declaration *d = &g->params[i];
    const nf_binding b = nf_binding_of(spec);
    double number;
    bool is_given;
    if (is_known[i])
      continue;
    if (!read_number(s, d->name, &number, &is_given))
      return false;
    if (!is_given && !nf_is_fixed(&d->domain))
      return nf_bad_input(s->error,
                          "nothing in it gives %s; save that too, as np.savez(path, %s=...)",
                          d->name, d->name);
    nf_set_param(spec, i, is_given ? number : nf_evaluate(&b, d->domain.singles[0]));
    is_known[i] = true;
    if (!read_shapes(s, spec, is_known))
      return false;
  }
  return check_call(s, spec);
}

static bool check_shape(const source *s, const nf_declaration *d, const nf_view *due) {
  nf_array array;
  if (!read_array(s, d->name, dtypes_for(s, d), &array))
    return false;
  if (memcmp(array.view.shape, due->shape, d->rank * sizeof *due->shape) == 0)
    return true;
  nf_text text;
  nf_put_list(nf_text_open(&text), array.view.shape, d->rank);
  fputs(", and the other arrays make it ", text.out);
  nf_put_list(text.out, due->shape, d->rank);
  char *shapes = nf_text_close(&text);
  nf_error_set(s->error, NF_EXIT_BAD_INPUT, "%s has the shape %s", d->name, shapes);
  free(shapes);
  return false;
}

static bool read_named(const source *s, nf_spec spec, nf_input *input) {
  const nf_signature *g = nf_signature_of(&spec);
  nf_array array = {spec.dtype};
  if (nf_first_of_type_t(g) &&
      !read_array(s, nf_first_of_type_t(g)->name, s->limits->dtypes, &array))
    return false;
  spec.dtype = array.dtype;
  if (!read_sizes(s, &spec))
    return false;
  *input = (nf_input){spec, .extras = nf_extras_new(&spec)};
  bool ok = true;
  for (int t = 0; ok && t < g->input_count; t++) {
    input->extras[t].spec = nf_extra_spec(&spec, t);
    ok = check_shape(s, &g->tensors[t], &input->extras[t].spec.view) &&
         read_part(s, g->tensors[t].name, &input->extras[t]);
  }
  return ok;
}

static source source_of(const nf_archive *arrays, const nf_limits *limits, const nf_signature *g,
                        nf_error *error) {
  const char *first = g && g->input_count ? g->tensors->name : "x";
  return (source){arrays, limits, arrays->names.count == 1 ? first : NULL, error};
}

bool nf_call_of_arrays(const nf_archive *arrays, nf_op op, const nf_limits *limits,
                       const char *axes, nf_input *input, nf_error *error) {
  const nf_spec spec =
      nf_spec_within(limits, op, limits->dtypes ? (nf_dtype)nf_first_bit(limits->dtypes) : NF_F32);
  const bool is_named = nf_has_named_sizes(op);
  const source s = source_of(arrays, limits, is_named ? nf_signature_of(&spec) : NULL, error);
  *input = (nf_input){0};
  const bool ok = is_named ? read_named(&s, spec, input) : read_around_x(&s, op, axes, input);
  if (!ok)
    nf_input_free(input);
  return ok;
}

nf_mask nf_dtype_of_arrays(const nf_archive *arrays, const nf_limits *limits) {
  const nf_signature *g = limits->signature.id ? &limits->signature
                          : limits->ops        ? nf_ops[nf_first_bit(limits->ops)]->parsed
                                               : NULL;
  nf_error *ignored = nf_alloc(sizeof *ignored);
  const source s = source_of(arrays, limits, g, ignored);
  nf_array array;
  const bool has = (!g || nf_first_of_type_t(g)) &&
                   read_array(&s, g ? nf_first_of_type_t(g)->name : "x", 0, &array);
  free(ignored);
  return has ? nf_bit(array.dtype) : 0;
}
