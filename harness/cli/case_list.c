#include "harness/cli/case_list.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"
#include "harness/case/npy.h"

#include <string.h>

// A folder may also hold known findings and what a run wrote about its cases.
static bool is_other_file(const json_t *object) {
  return json_object_get(object, "findings") || json_object_get(object, "severity") ||
         (!json_object_get(object, "shape") &&
          (json_object_get(object, "nan") || json_object_get(object, "base") ||
           json_object_get(object, "sources")));
}

static nf_case *append(nf_case_list *l, const char *name) {
  const int n = l->paths.count;
  if ((n & (n - 1)) == 0)
    l->cases = nf_realloc(l->cases, (size_t)nf_max(2LL * n, 1) * sizeof(nf_case *));
  nf_words_add(&l->paths, "%s", name);
  return l->cases[n] = nf_alloc(sizeof(nf_case));
}

// Makes an array into a call of `op`, with the smallest parameters that --param allows.
static bool give_op(nf_spec *spec, nf_op op, const nf_options *o, nf_error *error) {
  const nf_op_row *row = nf_ops[op];
  spec->op = op;
  if (!o->axes.count)
    spec->view.axes = nf_usual_axes(row->family->form, spec->view.rank);
  for (int i = 0; row->params[i].name; i++) {
    const nf_range *range = nf_param_range(&o->asked.setup.limits.params, row->params[i].name);
    if (row->params[i].kind == NF_SIZE && !range && row->params[i].least)
      return nf_bad_input(error, "%s needs --param %s=N", row->name, row->params[i].name);
    spec->params[i] = range ? range->min : 0;
  }
  if (row->extras->name || nf_has_named_sizes(op) || row->params->kind == NF_ELEMENT)
    return nf_bad_input(error, "%s needs more than one array, so it takes a case file", row->name);
  if (nf_spec_refusal(spec))
    return nf_bad_input(error, "this is no call of %s: %s", row->name, nf_spec_refusal(spec));
  nf_spec_fit(spec);
  return true;
}

// An array has no op, so it makes a case for each that was chosen, or for the basic ones.
static bool add_array(nf_case_list *l, const char *path, const nf_options *o, nf_error *error) {
  size_t size = 0;
  char *bytes =
      nf_read_file(path,
                   (size_t)(o->asked.setup.limits.max_bytes ? o->asked.setup.limits.max_bytes
                                                            : NF_DEFAULT_MAX_BYTES) +
                       NF_NPY_MOST_HEADER,
                   &size, error);
  nf_array array;
  unsigned axes = 0;
  if (!bytes)
    return false;
  bool ok = nf_npy_parse(bytes, size, o->asked.setup.limits.dtypes, &array, error) &&
            nf_axes_parse(o->axes.count     ? o->axes.items[o->axes.count - 1]
                          : array.view.rank ? "-1"
                                            : "all",
                          array.view.rank, &axes, error);
  const nf_mask ops = o->asked.setup.limits.ops ? o->asked.setup.limits.ops : NF_BASIC_OPS;
  nf_input input = {0};
  for (nf_op op = 0; ok && op < nf_op_count; op++) {
    nf_spec spec = {op, array.dtype, array.view};
    spec.view.axes = axes;
    if (!(ops & nf_bit(op)) || !(ok = give_op(&spec, op, o, error)))
      continue;
    const unsigned own = nf_shown_view(op, spec.view).axes; // which decide the order of its values
    if (op == nf_first_bit(ops) || own != nf_shown_view(input.spec.op, input.spec.view).axes) {
      nf_input_free(&input);
      input = nf_array_input(&array, own);
    }
    input.spec = spec;
    char *name = nf_sprintf(nf_bit_count(ops) == 1 ? "%s" : "%s (%s)", path, nf_op_name(op));
    *append(l, name) = (nf_case){{nf_input_copy(&input)}, .repeat = 1};
    free(name);
  }
  nf_input_free(&input);
  free(bytes);
  return ok || nf_failed_in(error, "%s", path);
}

static bool add_file(nf_case_list *l, const char *path, bool was_named, nf_error *error) {
  json_t *object = nf_json_load(path, error);
  bool ok = object != NULL;
  if (ok && (was_named || !is_other_file(object)))
    ok = nf_case_of_file(object, path, append(l, path), error);
  json_decref(object);
  return ok;
}

static bool add_path(nf_case_list *l, const char *path, int depth, const nf_options *o,
                     nf_error *error) {
  if (!nf_is_folder(path)) {
    const char *dot = strrchr(path, '.');
    if (dot && strcasecmp(dot, ".npy") == 0)
      return add_array(l, path, o, error);
    return (depth > 0 && !(dot && strcasecmp(dot, ".json") == 0)) ||
           add_file(l, path, depth == 0, error);
  }
  if (depth > 32)
    return nf_bad_input(
        error, "%s: folders nest too deeply; does a link lead back to its own folder?", path);
  nf_words names = {0};
  bool ok = nf_list_folder(path, &names, error);
  for (int i = 0; ok && i < names.count; i++) {
    char *inner = nf_sprintf("%s%s%s", path, nf_ends_with(path, "/") ? "" : "/", names.items[i]);
    ok = add_path(l, inner, depth + 1, o, error);
    free(inner);
  }
  nf_words_free(&names);
  return ok;
}

bool nf_case_list_add(nf_case_list *l, const char *path, const nf_options *options,
                      nf_error *error) {
  return add_path(l, path, 0, options, error);
}

void nf_case_list_free(nf_case_list *l) {
  for (int i = 0; i < l->paths.count; i++) {
    nf_case_free(l->cases[i]);
    free(l->cases[i]);
  }
  free(l->cases);
  nf_words_free(&l->paths);
}
