// nanfuzz init: lists a file's kernels, and gives each a target in the project file.
#include "harness/base/files.h"
#include "harness/cli/invocation.h"
#include "harness/target/c_text.h"
#include "harness/target/kernels.h"

#include <ctype.h>
#include <fnmatch.h>

static bool matches(const char *text, const char *pattern) {
  return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// The value of the first row whose name the declaration has, or NULL.
static const char *look_up(const char *declaration, const char *const (*rows)[2]) {
  const char *qualified = strstr(declaration, "std::");
  for (; (*rows)[0]; rows++)
    if (nf_mentions(qualified ? qualified + strlen("std::") : declaration, (*rows)[0]))
      return (*rows)[1];
  return NULL;
}

static const char *const dtypes[][2] = {{"float", "f32"},
                                        {"double", "f64"},
                                        {"half", "f16"},
                                        {"__half", "f16"},
                                        {"nv_bfloat16", "bf16"},
                                        {"__nv_bfloat16", "bf16"},
                                        {"__nv_fp8_e4m3", "f8e4m3"},
                                        {"__nv_fp8_e5m2", "f8e5m2"},
                                        {NULL}};
static const char *const index_types[][2] = {{"size_t", "u64"},
                                             {"uint64_t", "u64"},
                                             {"int64_t", "i64"},
                                             {"long", "i64"},
                                             {"uint32_t", "u32"},
                                             {"unsigned", "u32"},
                                             {"int32_t", "i32"},
                                             {"int", "i32"},
                                             {"uint", "u32"},
                                             {"ulong", "u64"},
                                             {NULL}};

// A guess at what a kernel's parameters are for. The launch configuration is left to the user.
typedef struct {
  const char *dtype, *index_type;
  bool has_x, has_value, has_rows, has_n;
} guess;

static bool first(bool *is_taken) { return !*is_taken && (*is_taken = true); }

static const char *argument_for(const char *declaration, guess *g) {
  const char *integer = look_up(declaration, index_types);
  const bool is_pointer = strpbrk(declaration, "*["),
             is_const = matches(declaration, "*const*[*[]*");
  if (is_pointer && matches(declaration, "?(* )?(__)local *[*[]*"))
    return "local(TODO /* bytes */)";
  if (is_pointer && integer && !is_const && !g->index_type) {
    g->index_type = integer;
    return "index";
  }
  if (is_pointer && !integer && (is_const || matches(declaration, "*[ *]@(x|in*|src*|data)")) &&
      first(&g->has_x)) {
    g->dtype = look_up(declaration, dtypes);
    return is_const ? "x" : "const_cast<T *>(x)";
  }
  if (is_pointer)
    return !integer && !is_const && first(&g->has_value) ? "value" : NULL;
  if (integer && matches(declaration, "* ?(n|num|n_|num_)@(rows|batch*)") && first(&g->has_rows))
    return "rows";
  return integer &&
                 matches(declaration, "* @(n|?(n|num|n_|num_)col?(umn)s|len?(gth)|size|count)") &&
                 first(&g->has_n)
             ? "n"
             : NULL;
}

static void put_todo(FILE *out, const char *declaration) {
  size_t end = strcspn(declaration, "=[");
  while (end && declaration[end - 1] == ' ')
    end--;
  size_t start = end;
  while (start && (isalnum((unsigned char)declaration[start - 1]) || declaration[start - 1] == '_'))
    start--;
  fprintf(out, "TODO /* %.*s */", (int)(end - start), declaration + start);
}

static char *call_for(const nf_kernel *k, guess *g) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  fputs(k->name, out);
  for (int i = 0, types = 0; i < k->template_parameters.count; i++) {
    fputs(i ? ", " : "<", out);
    if (matches(k->template_parameters.items[i], "@(typename|class) *") && !types++)
      fputs("T", out);
    else
      put_todo(out, k->template_parameters.items[i]);
  }
  fprintf(out, "%s<<<TODO /* blocks */, TODO /* threads */>>>(",
          k->template_parameters.count ? ">" : "");
  for (int i = 0; i < k->parameters.count; i++) {
    const char *argument = argument_for(k->parameters.items[i], g);
    fprintf(out, "%s%s", i ? ", " : "", argument ? argument : "");
    if (!argument)
      put_todo(out, k->parameters.items[i]);
  }
  fputs(");", out);
  return nf_text_close(&text);
}

static const char *op_for(const nf_kernel *k, const guess *g) {
  static const char *const ops[][3] = {{"min", "argmin", "minloc"}, {"max", "argmax", "maxloc"}};
  const bool is_max = matches(k->name, "*max*") && !matches(k->name, "*softmax*");
  if (is_max == matches(k->name, "*min*") || !(g->has_value || g->index_type))
    return "TODO # max, min, argmax, argmin, maxloc or minloc";
  return ops[is_max][g->index_type ? 1 + g->has_value : 0];
}

// Takes over `value`. JSON's strings are YAML's too.
static void put_quoted(FILE *out, const char *key, json_t *value) {
  char *quoted = json_dumps(value, JSON_ENCODE_ANY);
  fprintf(out, "    %s: %s\n", key, quoted);
  json_decref(value);
  free(quoted);
}

static void put_target(FILE *out, const char *name, const nf_kernel *k, const nf_options *o) {
  guess g = {0};
  char *call = call_for(k, &g);
  fputs("\n  # ", out);
  nf_put_line(out, k->signature);
  fprintf(out, "\n  %s:\n", name);
  put_quoted(out, "file", nf_json_string(o->operands.items[0]));
  if (o->asked.cflags.count) {
    nf_text flags;
    nf_put_command(nf_text_open(&flags), &o->asked.cflags);
    char *line = nf_text_close(&flags);
    put_quoted(out, "cflags", nf_json_string(line));
    free(line);
  }
  fprintf(out, "    op: %s\n    dtype: %s\n", op_for(k, &g), g.dtype ? g.dtype : "f32");
  if (g.index_type)
    fprintf(out, "    index-type: %s\n", g.index_type);
  fprintf(out, "    call: |\n      %s\n", call);
  free(call);
}

static const char opening[] =
    "# `nanfuzz fuzz` and `nanfuzz conform` test each target here. Fill in each TODO, and take out "
    "the\n"
    "# kernels that are no reductions. A call reduces `rows` rows of `n` elements of type `T`, "
    "from `x` to\n"
    "# `value` and `index`. A target may also have: length, rows, contract, cflags, ldflags.\n"
    "format: 1\nknown: corpus/known.json\ntargets:\n";

static bool is_listed(const nf_project_file *project, const nf_kernel *k, const char *file) {
  const char *own = strrchr(k->name, ':') ? strrchr(k->name, ':') + 1 : k->name;
  for (int i = 0; project && i < project->count; i++) {
    const char *its_file = nf_project_text(&project->targets[i], "file"),
               *call = nf_project_text(&project->targets[i], "call");
    if (its_file && strcmp(its_file, file) == 0 && call && strstr(call, own) &&
        (nf_mentions(call, own) || own != k->name))
      return true;
  }
  return false;
}

// The kernel's name, with a number after it if `taken` has it already. The name is added there.
static const char *new_name(nf_words *taken, const nf_kernel *k) {
  char *stem = nf_file_name(strrchr(k->name, ':') ? strrchr(k->name, ':') + 1 : k->name),
       *name = nf_strdup(stem);
  for (int i = 2; nf_words_have(taken, name); i++) {
    free(name);
    name = nf_sprintf("%s-%d", stem, i);
  }
  nf_words_add(taken, "%s", name);
  free(stem);
  free(name);
  return taken->items[taken->count - 1];
}

// Appends to the file's text, which works only if "targets" is its last key, indented as ours is.
static bool append_targets(const char *added, int total, nf_error *error) {
  size_t size = 0;
  char *old = nf_is_file(NF_PROJECT_FILE)
                  ? nf_read_file(NF_PROJECT_FILE, NF_PROJECT_MOST_BYTES, &size, error)
                  : nf_strdup(opening);
  if (!old)
    return false;
  char *whole = nf_sprintf("%s%s", old, added);
  nf_project_file *project = nf_project_parse(whole, strlen(whole), error);
  const bool ok =
      ((strlen(old) >= size && project && project->count == total) ||
       nf_bad_input(error,
                    NF_PROJECT_FILE
                    " does not end in targets that are indented by 2, so add these by hand:\n%s",
                    added)) &&
      nf_write_path(NF_PROJECT_FILE, whole, error);
  nf_project_file_free(project);
  free(old);
  free(whole);
  return ok;
}

bool nf_command_init(nf_invocation *run) {
  const char *file = run->options.operands.items[0];
  char *source = nf_project_load(&run->project, &run->error)
                     ? nf_read_file(file, 64 << 20, NULL, &run->error)
                     : NULL;
  if (!source)
    return false;
  const bool is_opencl = nf_ends_with(file, ".cl");
  nf_kernels kernels = nf_find_kernels(source, is_opencl);
  const nf_project_file *project = run->project.file;
  nf_words taken = {0};
  for (int i = 0; project && i < project->count; i++)
    nf_words_add(&taken, "%s", project->targets[i].name);
  json_t *list = json_array();
  nf_text text;
  nf_text_open(&text);
  for (int i = 0; i < kernels.count; i++) {
    const nf_kernel *k = &kernels.items[i];
    const char *name = is_listed(project, k, file) ? NULL : new_name(&taken, k);
    if (name)
      put_target(text.out, name, k, &run->options);
    nf_invocation_say(run, "%s:%d: %s\n", file, k->line, k->signature);
    json_array_append_new(list,
                          json_pack("{sosisoss?}", "name", nf_json_string(k->name), "line", k->line,
                                    "signature", nf_json_string(k->signature), "added_as", name));
  }
  char *added = nf_text_close(&text);
  const int count = taken.count - (project ? project->count : 0);
  const bool ok =
      (kernels.count ||
       nf_bad_input(&run->error,
                    "%s defines no %s function; docs/project.md shows a target for other code",
                    file, is_opencl ? "__kernel" : "__global__")) &&
      (!count || append_targets(added, taken.count, &run->error));
  if (ok) {
    nf_invocation_say(run,
                      count ? "%d added to " NF_PROJECT_FILE
                              ": fill in each TODO there, then run `nanfuzz fuzz`\n"
                            : "%d added: " NF_PROJECT_FILE " has them all\n",
                      count);
    nf_invocation_print(run, json_pack("{sssO}", "project", NF_PROJECT_FILE, "kernels", list));
  }
  nf_words_free(&taken);
  json_decref(list);
  nf_kernels_free(&kernels);
  free(added);
  free(source);
  return ok;
}
