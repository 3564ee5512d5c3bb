// The repro's folder: its build command, the top of its source, and the files that it includes.
#include "harness/report/repro.h"

#include "harness/base/files.h"
#include "harness/report/finding_text.h"
#include "harness/report/repro_keys.h"
#include "harness/report/template.h"
#include "harness/target/adapter.h"
#include "harness/target/c_text.h"
#include "harness/target/compile.h"

enum { MOST_LINES = 1 << 14 }; // of input

typedef struct {
  const nf_target_desc *target;
  const char *folder; // the finding's
  nf_words copied;
  nf_error *error;
} snapshot;

static bool is_first_time(snapshot *s, const char *name) {
  if (nf_words_have(&s->copied, name))
    return false;
  nf_words_add(&s->copied, "%s", name);
  return true;
}

static bool copy_includes(snapshot *s, const char *text, const char *from, const char *to);

// Copies FROM/NAME, if it is there, to TO/NAME in the finding's folder, with what it includes.
static bool copy_source(snapshot *s, const char *from, const char *to, const char *name,
                        bool *found) {
  char *path = nf_sprintf("%s/%s", from, name), *copy = nf_sprintf("%s/%s", to, name);
  bool ok = true;
  *found = nf_is_file(path);
  // What lies above the user's folder stays where it is, and is found there.
  if (*found && !strstr(name, "..") && name[0] != '/' && s->copied.count < 200 &&
      is_first_time(s, copy)) {
    char *text = nf_read_file(path, 64 << 20, NULL, s->error);
    char *next_from = nf_folder_of(path), *next_to = nf_folder_of(copy);
    ok = text && nf_copy_file(path, s->folder, copy, s->error) &&
         copy_includes(s, text, next_from, next_to);
    free(text);
    free(next_from);
    free(next_to);
  }
  free(path);
  free(copy);
  return ok;
}

static bool copy_include(snapshot *s, const char *name, bool quoted, const char *from,
                         const char *to) {
  bool found = false, ok = !quoted || copy_source(s, from, to, name, &found);
  for (int i = 0; ok && quoted && !found && i < s->target->cflags.count; i++)
    if (nf_starts_with(s->target->cflags.items[i], "-I"))
      ok = copy_source(s, s->target->cflags.items[i] + 2, "source", name, &found);
  char *own = nf_own_path("include"); // for a plug-in, and for OpenCL
  ok = ok && (found || copy_source(s, own, "source", name, &found));
  free(own);
  return ok;
}

static bool copy_includes(snapshot *s, const char *text, const char *from, const char *to) {
  bool ok = true;
  for (const char *line = text; ok && *line; line += strcspn(line, "\n"), line += *line == '\n') {
    char name[256], opening = nf_included_by(line, name);
    if (opening)
      ok = copy_include(s, name, opening == '"', from, to);
  }
  return ok;
}

// Writes `text`, with each header from the target's folder inlined at its first #include.
static void put_with_headers(FILE *out, snapshot *s, const char *text) {
  for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
    char name[256], *header = NULL;
    if (nf_included_by(line, name) == '"') {
      char *path = nf_sprintf("%s/%s", s->target->folder, name);
      header = nf_read_file(path, 64 << 20, NULL, s->error);
      free(path);
    }
    if (header && is_first_time(s, name))
      put_with_headers(out, s, header);
    else if (!header && !nf_starts_with(line, "#pragma once"))
      fprintf(out, "%.*s\n", (int)strcspn(line, "\n"), line);
    free(header);
  }
}

// Copies the CPU runner's sources, but not the programs that were built for this machine.
static bool copy_runner(const char *part, const char *folder, nf_error *error) {
  if (strcmp(part, "runner/bin") == 0)
    return true;
  char *path = nf_own_path(part);
  nf_words names = {0};
  bool ok = nf_is_folder(path) ? nf_list_folder(path, &names, error)
                               : nf_copy_file(path, folder, part, error);
  for (int i = 0; ok && i < names.count; i++) {
    char *inner = nf_sprintf("%s/%s", part, names.items[i]);
    ok = copy_runner(inner, folder, error);
    free(inner);
  }
  nf_words_free(&names);
  free(path);
  return ok;
}

// Lets a function that is never called stay undefined, as nanfuzz's own build of a --call does.
static void allow_undefined(nf_words *command, const nf_target_desc *target, bool for_runner) {
  nf_error never;
  if (!target->call || target->language == NF_OPENCL || for_runner)
    return;
  nf_words_split(command,
                 target->language == NF_CUDA
                     ? "-Xcompiler=-ffunction-sections,-fdata-sections,-no-pie"
                     : "-ffunction-sections -fdata-sections -no-pie",
                 &never);
  nf_words_split(command,
                 "-Xlinker --gc-sections -Xlinker --unresolved-symbols=ignore-in-object-files",
                 &never);
}

static char *build_command(const nf_finding *f, bool for_runner, bool has_copies) {
  const nf_target_desc *target = f->target;
  nf_words command = {0};
  if (for_runner)
    nf_add_builder(&command, target, "runner");
  else
    nf_add_compiler(&command, target);
  if (for_runner && f->witness.failure.verdict.kind == NF_RACE)
    nf_words_add(&command, "-DNANFUZZ_RACES");
  if (for_runner && f->witness.failure.verdict.kind == NF_READ_OUTSIDE)
    nf_words_add(&command, "-DNANFUZZ_BOUNDS");
  const uint32_t schedule = nf_case_input(&f->witness.c)->spec.schedule;
  if (for_runner && nf_device_in(schedule))
    nf_words_add(&command, "-DNANFUZZ_MULTIPROCESSORS=%d", nf_multiprocessors_in(schedule));
  nf_words_extend(&command, &target->cflags);
  if (has_copies && !target->includes_file) // the user's own headers first, so that a fix shows
    nf_words_add(&command, "-I%s", target->folder);
  if (has_copies)
    nf_words_add(&command, "-Isource");
  nf_words_add(&command, "%s", f->repro);
  nf_words_add(&command, "-o");
  nf_words_add(&command, "repro");
  nf_words_extend(&command, &target->ldflags);
  allow_undefined(&command, target, for_runner);
  if (target->language == NF_C)
    nf_words_add(&command, "-lm");
  nf_text text;
  nf_put_command(nf_text_open(&text), &command);
  fputs((f->target->setup.worker.is_sanitized && target->arch) ||
                (!for_runner && f->witness.failure.verdict.kind == NF_READ_OUTSIDE)
            ? " && compute-sanitizer --error-exitcode 1 ./repro"
            : " && ./repro",
        text.out);
  nf_words_free(&command);
  return nf_text_close(&text);
}

static void put_top(FILE *out, const nf_finding *f, snapshot *s) {
  const nf_target_desc *target = f->target;
  const nf_case *c = &f->witness.c;
  fprintf(out, "// %s\n", f->repro_command);
  if (f->target->setup.on_runner) {
    char *for_gpu = build_command(f, false, s->copied.count > 0);
    fprintf(out, "// That runs it on the CPU. On a GPU: %s\n", for_gpu);
    free(for_gpu);
  }
  fprintf(out, "//\n// %s in ", nf_kinds[f->witness.failure.verdict.kind].name);
  nf_put_line(out, f->target->name);
  fprintf(out, ". %s\n// Exits non-zero while the bug is there.\n",
          nf_kinds[f->witness.failure.verdict.kind].rule);
  unsigned dtypes = 0;
  for (int i = 0; i <= c->before; i++)
    dtypes |= 1U << c->calls[i].spec.dtype;
  if (target->includes_file) {
    char *include = nf_sprintf(
        "// Your file, so that a fix shows here; on another machine, the copy.\n"
        "#if __has_include(\"%s\")\n#include \"%s\"\n#else\n#include \"source/%s\"\n#endif",
        target->path, target->path, nf_base_name(target->path));
    nf_put_user_file(out, target, dtypes, include);
    free(include);
  } else {
    nf_put_type_headers(out, target->language, nf_all_dtypes(target, dtypes));
    if (nf_is_bundled(target))
      put_with_headers(out, s, target->head);
    else
      fprintf(out, "%s\n", target->head);
  }
  if (target->call)
    nf_put_call_functions(out, target, dtypes, NULL);
}

// Takes over `text`, which holds the top of the file.
static bool write_with_template(const nf_finding *f, nf_text *text, const char *name,
                                nf_error *error) {
  json_t *keys = nf_repro_keys(f);
  const bool has_text = nf_put_template(text->out, name, keys, error);
  char *whole = nf_text_close(text);
  const bool ok = has_text && nf_write_file(f->folder, f->repro, whole, error);
  json_decref(keys);
  free(whole);
  return ok;
}

// The target's head defines `repro_array`, which hands NumPy memory to its library, and `to_numpy`.
static bool write_python(nf_finding *f, nf_error *error) {
  const nf_target_desc *target = f->target;
  const nf_kind kind = f->witness.failure.verdict.kind;
  f->repro = "repro.py";
  f->repro_command = nf_strdup(f->target->setup.worker.is_sanitized
                                   ? "compute-sanitizer --error-exitcode 1 python3 repro.py"
                                   : "python3 repro.py");
  nf_text text;
  FILE *out = nf_text_open(&text);
  fprintf(out, "# %s\n#\n# %s in ", f->repro_command, nf_kinds[kind].name);
  nf_put_line(out, f->target->name);
  fprintf(out, ". %s\n# Exits non-zero while the bug is there.\n", nf_kinds[kind].rule);
  char *copy = target->includes_file ? nf_sprintf("source/%s", nf_base_name(target->path)) : NULL;
  const bool ok = write_with_template(f, &text, "report/script.py.in", error) &&
                  (!copy || nf_copy_file(target->path, f->folder, copy, error)) &&
                  (!target->setup.on_runner || copy_runner("runner", f->folder, error));
  free(copy);
  return ok;
}

static bool write_replay_script(nf_finding *f, const nf_target_desc *asked, nf_error *error) {
  char *here = nf_absolute("."), *replay = nf_replay_command(f, asked);
  nf_text text;
  FILE *out = nf_text_open(&text);
  fputs(
      f->target->statements
          ? "# sh repro.sh\n# The case is too large for a source file, so this needs nanfuzz.\ncd "
          : "# sh repro.sh\n# The target has no source to build a repro from, so this needs "
            "nanfuzz.\ncd ",
      out);
  nf_put_shell_word(out, here);
  fprintf(out, " && exec %s\n", replay);
  char *script = nf_text_close(&text);
  f->repro = "repro.sh";
  f->repro_command = nf_strdup("sh repro.sh");
  bool ok = nf_write_file(f->folder, f->repro, script, error);
  free(here);
  free(replay);
  free(script);
  return ok;
}

// In a diff, writes a repro of the one target that the reference finds wrong, if it has source.
static bool write_for_a_side(nf_finding *f, const nf_target_desc *asked, nf_error *error) {
  for (int side = 1; side >= 0; side--) {
    const nf_verdict verdict = f->witness.failure.sides[side];
    if (verdict.kind == NF_PASS || !f->target->sides[side]->statements)
      continue;
    nf_target_desc *target = nf_target_copy(f->target->sides[side]);
    nf_finding alone = *f;
    target->setup.contract = f->target->setup.contract;
    alone.target = target;
    alone.witness.failure.verdict = verdict;
    const bool ok = nf_repro_write(&alone, asked, error);
    f->repro = alone.repro;
    f->repro_command = alone.repro_command;
    nf_target_free(target);
    return ok;
  }
  return false;
}

bool nf_repro_write(nf_finding *f, const nf_target_desc *asked, nf_error *error) {
  static const char *const names[] = {[NF_C] = "repro.c",
                                      [NF_CXX] = "repro.cpp",
                                      [NF_CUDA] = "repro.cu",
                                      [NF_OPENCL] = "repro.cpp"};
  const nf_target_desc *target = f->target;
  if (f->witness.failure.verdict.kind == NF_DIFFERS && write_for_a_side(f, asked, error))
    return true;
  int64_t bulk = 0;
  for (int i = 0; i <= f->witness.c.before; i++)
    bulk = nf_max(bulk, nf_total_stored_count(&f->witness.c.calls[i]));
  if (!target->statements || bulk > MOST_LINES)
    return write_replay_script(f, asked, error);
  if (target->language == NF_PYTHON)
    return write_python(f, error);
  snapshot s = {target, f->folder, .error = error};
  bool found,
      ok = (nf_is_bundled(target) || copy_includes(&s, target->head, target->folder, "source")) &&
           (!target->includes_file ||
            copy_source(&s, target->folder, "source", nf_base_name(target->path), &found)) &&
           (!f->target->setup.on_runner || copy_runner("runner", f->folder, error));
  if (ok) {
    f->repro = names[target->language];
    f->repro_command = build_command(f, f->target->setup.on_runner, s.copied.count > 0);
    nf_text text;
    put_top(nf_text_open(&text), f, &s);
    ok = write_with_template(f, &text, "report/program.c.in", error);
  }
  nf_words_free(&s.copied);
  return ok;
}
