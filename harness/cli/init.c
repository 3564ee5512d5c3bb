// nanfuzz init: lists the kernels in files, and gives each a target in the project file.
#include "harness/base/files.h"
#include "harness/cli/invocation.h"
#include "harness/cli/starter.h"
#include "harness/target/c_text.h"

// Takes over `value`. JSON's strings are YAML's too.
static void put_quoted(FILE *out, const char *key, json_t *value) {
  char *quoted = json_dumps(value, JSON_ENCODE_ANY);
  fprintf(out, "    %s: %s\n", key, quoted);
  json_decref(value);
  free(quoted);
}

static void put_target(FILE *out, const char *name, const nf_kernel *k, const char *file,
                       const nf_options *o) {
  fputs("\n  # ", out);
  nf_put_line(out, k->signature);
  fprintf(out, "\n  %s:\n", name);
  put_quoted(out, "file", nf_json_string(file));
  if (o->asked.cflags.count) {
    nf_text flags;
    nf_put_command(nf_text_open(&flags), &o->asked.cflags);
    char *line = nf_text_close(&flags);
    put_quoted(out, "cflags", nf_json_string(line));
    free(line);
  }
  nf_put_starter(out, k, nf_ends_with(file, ".py"));
}

static const char opening[] =
    "# `nanfuzz fuzz` and `nanfuzz conform` test each target here. Fill in each TODO,\n"
    "# and take out the kernels that you do not want tested. A target may also have:\n"
    "# dtype, param, contract, cflags, ldflags.\n"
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

typedef struct {
  nf_words taken; // the names of the project's targets, and of the new ones
  nf_text text;   // of the new targets
  json_t *kernels;
} draft;

static bool draft_file(nf_invocation *run, const char *file, draft *d) {
  char *source = nf_read_file(file, 64 << 20, NULL, &run->error);
  if (!source)
    return false;
  nf_kernels kernels = nf_ends_with(file, ".py")
                           ? nf_find_triton_kernels(source)
                           : nf_find_kernels(source, nf_ends_with(file, ".cl"));
  for (int i = 0; i < kernels.count; i++) {
    const nf_kernel *k = &kernels.items[i];
    const char *name = is_listed(run->project.file, k, file) ? NULL : new_name(&d->taken, k);
    if (name)
      put_target(d->text.out, name, k, file, &run->options);
    nf_invocation_say(run, "%s:%d: %s\n", file, k->line, k->signature);
    json_array_append_new(d->kernels,
                          json_pack("{sososisoss?}", "name", nf_json_string(k->name), "file",
                                    nf_json_string(file), "line", k->line, "signature",
                                    nf_json_string(k->signature), "added_as", name));
  }
  nf_kernels_free(&kernels);
  free(source);
  return true;
}

bool nf_command_init(nf_invocation *run) {
  if (!nf_project_load(&run->project, &run->error))
    return false;
  const nf_project_file *project = run->project.file;
  const nf_words *files = &run->options.operands;
  draft d = {.kernels = json_array()};
  for (int i = 0; project && i < project->count; i++)
    nf_words_add(&d.taken, "%s", project->targets[i].name);
  nf_text_open(&d.text);
  bool ok = true;
  for (int i = 0; ok && i < files->count; i++)
    ok = draft_file(run, files->items[i], &d);
  char *added = nf_text_close(&d.text);
  const int count = d.taken.count - (project ? project->count : 0);
  ok = ok &&
       (json_array_size(d.kernels) ||
        nf_bad_input(&run->error,
                     "there is no __global__, __kernel or @triton.jit function in %s; "
                     "docs/formats.md shows a target for other code",
                     files->count > 1 ? "these files" : files->items[0])) &&
       (!count || append_targets(added, d.taken.count, &run->error));
  if (ok) {
    nf_invocation_say(run,
                      count ? "%d added to " NF_PROJECT_FILE
                              ": fill in each TODO there, then run `nanfuzz fuzz`\n"
                            : "%d added: " NF_PROJECT_FILE " has them all\n",
                      count);
    nf_invocation_print(run, json_pack("{sssO}", "project", NF_PROJECT_FILE, "kernels", d.kernels));
  }
  nf_words_free(&d.taken);
  json_decref(d.kernels);
  free(added);
  return ok;
}
