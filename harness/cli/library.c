#include "harness/cli/library.h"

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

static nf_case *append(nf_library *l, const char *name) {
  const int n = l->paths.count;
  if ((n & (n - 1)) == 0)
    l->cases = nf_realloc(l->cases, (size_t)nf_max(2LL * n, 1) * sizeof(nf_case *));
  nf_words_add(&l->paths, "%s", name);
  return l->cases[n] = nf_alloc(sizeof(nf_case));
}

// An array has no op, so it makes a case for each that was chosen, or for all.
static bool add_array(nf_library *l, const char *path, const nf_options *o, nf_error *error) {
  size_t size = 0;
  char *bytes =
      nf_read_file(path,
                   (size_t)(o->choices.max_bytes ? o->choices.max_bytes : NF_DEFAULT_MAX_BYTES) +
                       NF_NPY_MOST_HEADER,
                   &size, error);
  nf_array array;
  unsigned axes = 0;
  if (!bytes)
    return false;
  bool ok = nf_npy_parse(bytes, size, o->choices.dtypes, &array, error) &&
            nf_axes_parse(o->axes.count     ? o->axes.items[o->axes.count - 1]
                          : array.view.rank ? "-1"
                                            : "all",
                          array.view.rank, &axes, error);
  nf_input input = ok ? nf_array_input(&array, NF_MAX, axes) : (nf_input){0};
  for (int op = 0; ok && op < NF_OP_COUNT; op++) {
    if (o->choices.ops && !((o->choices.ops >> op) & 1))
      continue;
    char *name = nf_sprintf(__builtin_popcount(o->choices.ops) == 1 ? "%s" : "%s (%s)", path,
                            nf_op_name((nf_op)op));
    input.spec.op = (nf_op)op;
    *append(l, name) = (nf_case){{nf_input_copy(&input)}, .repeat = 1};
    free(name);
  }
  nf_input_free(&input);
  free(bytes);
  return ok || nf_failed_in(error, "%s", path);
}

static bool add_file(nf_library *l, const char *path, bool was_named, nf_error *error) {
  json_t *object = nf_json_load(path, error);
  bool ok = object != NULL;
  if (ok && (was_named || !is_other_file(object)))
    ok = nf_case_of_file(object, path, append(l, path), error);
  json_decref(object);
  return ok;
}

static bool add_path(nf_library *l, const char *path, int depth, const nf_options *o,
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

bool nf_library_add(nf_library *l, const char *path, const nf_options *options, nf_error *error) {
  return add_path(l, path, 0, options, error);
}

void nf_library_free(nf_library *l) {
  for (int i = 0; i < l->paths.count; i++) {
    nf_case_free(l->cases[i]);
    free(l->cases[i]);
  }
  free(l->cases);
  nf_words_free(&l->paths);
}
