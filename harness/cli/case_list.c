#include "harness/cli/case_list.h"

#include "harness/base/files.h"
#include "harness/case/case_file.h"
#include "harness/cli/array_calls.h"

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

static void add_call(nf_case_list *l, const char *path, const char *which, nf_input input) {
  char *name = nf_sprintf(which ? "%s (%s)" : "%s", path, which);
  *append(l, name) = (nf_case){{input}, .repeat = 1};
  free(name);
}

static const char *axes_of(const nf_options *o) {
  return o->axes.count ? o->axes.items[o->axes.count - 1] : NULL;
}

// One array makes a case for each op that was chosen, or for the basic ones. A signature is known
// only with its target, so other arrays wait for that.
static bool add_arrays(nf_case_list *l, const char *path, const nf_options *o, nf_error *error) {
  const nf_limits *limits = &o->asked.setup.limits;
  nf_archive *arrays = nf_archive_load(
      path, (size_t)(limits->max_bytes ? limits->max_bytes : NF_DEFAULT_MAX_BYTES), error);
  if (!arrays)
    return false;
  if (limits->signature.id || !arrays->is_one_file) {
    l->archives =
        nf_realloc(l->archives, (size_t)(l->archive_paths.count + 1) * sizeof(nf_archive *));
    l->archives[l->archive_paths.count] = arrays;
    nf_words_add(&l->archive_paths, "%s", path);
    return true;
  }
  const nf_mask ops = limits->ops ? limits->ops : NF_BASIC_OPS;
  const nf_input *last = NULL;
  bool ok = true;
  for (nf_op op = 0; ok && op < nf_op_count; op++) {
    nf_input input;
    if (!(ops & nf_bit(op)))
      continue;
    if (last && op < NF_BASIC_COUNT) // they share the values
      input = nf_input_copy(last), input.spec.op = op;
    else if (!(ok = nf_call_of_arrays(arrays, op, limits, axes_of(o), &input, error)))
      continue;
    add_call(l, path, nf_bit_count(ops) == 1 ? NULL : nf_op_name(op), input);
    last = l->cases[l->paths.count - 1]->calls;
  }
  nf_archive_free(arrays);
  return ok || nf_failed_in(error, "%s", path);
}

static bool has_call(const nf_case_list *l, int first, const nf_spec *spec) {
  for (int i = first; i < l->paths.count; i++)
    if (l->cases[i]->calls->spec.op == spec->op &&
        l->cases[i]->calls->spec.signature == spec->signature)
      return true;
  return false;
}

bool nf_case_list_complete(nf_case_list *l, const nf_catalog *catalog, const nf_options *o,
                           nf_error *error) {
  nf_error *later = nf_alloc(sizeof *later);
  bool ok = true;
  for (int i = 0; ok && i < l->archive_paths.count; i++) {
    const int first = l->paths.count;
    int tried = 0;
    for (int k = 0; k < catalog->count; k++) {
      const nf_limits *limits = &catalog->items[k]->setup.limits;
      for (nf_op op = 0; op < nf_op_count && !catalog->items[k]->unavailable; op++) {
        nf_input input;
        if (!(limits->ops & nf_bit(op)))
          continue;
        const nf_spec spec = nf_spec_within(limits, op, NF_F32);
        if (!has_call(l, first, &spec) && nf_call_of_arrays(l->archives[i], op, limits, axes_of(o),
                                                            &input, tried++ ? later : error))
          add_call(l, l->archive_paths.items[i],
                   nf_bit_count(limits->ops) == 1 ? NULL : nf_op_name(op), input);
      }
    }
    ok = !tried || l->paths.count > first || nf_failed_in(error, "%s", l->archive_paths.items[i]);
  }
  free(later);
  return ok;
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
    if (dot && (strcasecmp(dot, ".npy") == 0 || strcasecmp(dot, ".npz") == 0))
      return add_arrays(l, path, o, error);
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

nf_case nf_case_fitted(const nf_case *c, const nf_limits *limits) {
  nf_case copy = nf_case_copy(c);
  for (int i = 0; i <= copy.before; i++) {
    nf_spec *spec = &copy.calls[i].spec;
    nf_view *view = &spec->view;
    nf_limits_adopt(limits, spec);
    if (!(nf_spec_needs(spec) & ~limits->takes))
      continue;
    *view = nf_family_of(spec->op)->form != NF_PLANES
                ? nf_view_of_rows(nf_view_slices(view), nf_view_length(view))
                : (nf_view){3,
                            6,
                            {nf_view_slices(view), view->shape[view->rank - 2],
                             view->shape[view->rank - 1]}};
    nf_view_make_contiguous(view);
  }
  return copy;
}

void nf_case_list_free(nf_case_list *l) {
  for (int i = 0; i < l->paths.count; i++) {
    nf_case_free(l->cases[i]);
    free(l->cases[i]);
  }
  for (int i = 0; i < l->archive_paths.count; i++)
    nf_archive_free(l->archives[i]);
  free(l->archives);
  nf_words_free(&l->archive_paths);
  free(l->cases);
  nf_words_free(&l->paths);
}

const char *nf_case_refusal(const nf_target_desc *target, const nf_case *c) {
  nf_case own = nf_case_fitted(c, &target->setup.limits);
  const char *refusal = nf_limits_refusal(&target->setup.limits, &nf_case_input(&own)->spec);
  nf_case_free(&own);
  return refusal;
}

bool nf_case_list_check_taken(const nf_case_list *l, const nf_catalog *catalog, nf_error *error) {
  for (int i = 0; i < l->paths.count; i++) {
    const char *refusal = "";
    for (int k = 0; refusal && k < catalog->count; k++)
      refusal =
          catalog->items[k]->unavailable ? NULL : nf_case_refusal(catalog->items[k], l->cases[i]);
    if (refusal)
      return nf_cannot_test(
          error, "no target takes %s, as it has %s; change it to fit a target, or delete it",
          l->paths.items[i], refusal);
  }
  return true;
}
