#include "harness/report/finding_text.h"

#include "harness/base/process.h"
#include "harness/case/case_file.h"
#include "harness/case/notation.h"
#include "harness/search/failure_text.h"
#include "harness/target/compile.h"
#include "harness/target/statements.h"

#include <inttypes.h>
#include <math.h>
#include <sys/utsname.h>

// Takes over `text`. Its further lines are indented to match.
static void put_field(FILE *out, const char *label, char *text) {
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    fprintf(out, "  %-9s ", line == text ? label : "");
    nf_put_line(out, line);
    fputc('\n', out);
  }
  free(text);
}

static void put_headline(FILE *out, const nf_finding *f) {
  const nf_verdict verdict = f->witness.failure.verdict;
  const bool has_t = nf_first_of_type_t(&f->target->setup.limits.signature);
  char *line = f->traits.op == nf_kernel_op
                   ? nf_sprintf(has_t ? "%s  %s   %s   %s, on %s" : "%s  %s   %s   %.0son %s",
                                nf_severity(verdict), nf_kinds[verdict.kind].name, f->target->name,
                                nf_formats[f->traits.dtype].name, f->target->device)
                   : nf_sprintf("%s  %s   %s   %s %s, contract %s, on %s", nf_severity(verdict),
                                nf_kinds[verdict.kind].name, f->target->name,
                                nf_op_name(f->traits.op), nf_formats[f->traits.dtype].name,
                                f->target->setup.contract.name, f->target->device);
  nf_put_line(out, line);
  fputc('\n', out);
  free(line);
}

// Shortens an absolute path, such as one in the CUDA Toolkit, to its last component.
static const char *short_file(const json_t *place) {
  const char *file = nf_text_at(place, "file");
  return *file == '/' ? strrchr(file, '/') + 1 : file;
}

static void put_where(FILE *out, const json_t *where) {
  const json_t *callers = json_object_get(where, "callers"),
               *other = json_object_get(where, "other");
  nf_text text;
  fprintf(nf_text_open(&text), "%s:%lld   %s\n%s", nf_text_at(where, "file"),
          (long long)nf_integer_at(where, "line"), nf_text_at(where, "text"),
          nf_text_at(where, "what"));
  if (json_is_object(other) &&
      !json_equal(json_object_get(other, "text"), json_object_get(where, "text")))
    fprintf(text.out, "\n%s:%lld   %s", nf_text_at(other, "file"),
            (long long)nf_integer_at(other, "line"), nf_text_at(other, "text"));
  for (size_t i = 0; i < json_array_size(callers); i++)
    fprintf(text.out, "%s%s:%lld", i ? ", " : "\ninlined at ",
            short_file(json_array_get(callers, i)),
            (long long)nf_integer_at(json_array_get(callers, i), "line"));
  put_field(out, "where", nf_text_close(&text));
  put_field(out, "fix", nf_strdup(nf_text_at(where, "fix")));
}

char *nf_path_text(const nf_finding *f) {
  const json_t *path = json_object_get(f->where, "path");
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (size_t i = 0; i < json_array_size(path); i++) {
    const json_t *step = json_array_get(path, i);
    const long long thread = nf_integer_at(step, "thread"), times = nf_integer_at(step, "times");
    char *place = nf_sprintf("%s:%lld", short_file(step), (long long)nf_integer_at(step, "line")),
         *line = nf_sprintf(times ? "%s %-6lld %-8s %-4lld %-6lld %-22s %s, and %lld others"
                                  : "%s %-6lld %-8s %-4lld %-6lld %-22s %s",
                            strcmp(nf_text_at(step, "part"), "fault") == 0 ? ">" : " ",
                            (long long)nf_integer_at(step, "kernel"), nf_text_at(step, "block"),
                            thread / 32, thread, place, nf_text_at(step, "what"), times - 1);
    fputs(i ? "" : "  kernel block    warp thread line\n", out);
    nf_put_line(out, line);
    fputc('\n', out);
    free(place);
    free(line);
  }
  return nf_text_close(&text);
}

static void put_needs(FILE *out, const nf_witness *w) {
  nf_words needs = {0};
  nf_text text;
  nf_add_needs(w, &needs);
  fputs(needs.count ? "" : "nothing: it fails on ordinary numbers", nf_text_open(&text));
  for (int i = 0; i < needs.count; i++)
    fprintf(text.out, "%s%s", i ? ", " : "", needs.items[i]);
  fputs(needs.count && !w->is_minimal ? " at most, as it is not fully minimized" : "", text.out);
  put_field(out, "needs", nf_text_close(&text));
  nf_words_free(&needs);
}

static void put_failure(FILE *out, const nf_finding *f) {
  const nf_witness *w = &f->witness;
  const nf_input *input = nf_case_input(&w->c);
  put_headline(out, f);
  for (int i = 0; i < w->c.before; i++)
    put_field(out, "after", nf_describe_input(&w->c.calls[i], 0));
  put_field(out, "input", nf_describe_input(input, w->failure.slice));
  put_field(out, "expected", nf_describe_expected(w, &f->target->setup.contract));
  put_field(out, "got", nf_describe_got(w));
  if (nf_is_arithmetic(f->traits.op) && w->is_minimal)
    put_needs(out, w);
  if (f->where)
    put_where(out, f->where);
  if (w->failure.verdict.kind == NF_DIFFERS)
    put_field(out, "reference", nf_sprintf("takes the side of %s", nf_reference_side(&w->failure)));
  put_field(out, "boundary", nf_strdup(w->boundary));
  if (f->rate.failures == 0 && f->rate.runs)
    put_field(out, "rate", nf_sprintf("seen once, and in none of %d further calls", f->rate.runs));
  else if (f->rate.failures < f->rate.runs)
    put_field(out, "rate", nf_sprintf("fails in %d of %d calls", f->rate.failures, f->rate.runs));
  if (w->is_racy)
    put_field(out, "schedule",
              nf_sprintf("%" PRIu32 ": it depends on the order of threads, or on undefined memory",
                         input->spec.schedule));
  if (f->target->setup.on_runner && nf_device_in(input->spec.schedule) && w->is_minimal)
    put_field(out, "device",
              nf_sprintf("%d multiprocessors; it passes with %d",
                         nf_multiprocessors_in(input->spec.schedule), nf_multiprocessors_in(0)));
  if (nf_finding_has_variants(f)) {
    nf_text seen;
    nf_set_print(nf_text_open(&seen), &nf_op_words, f->ops);
    fputs("; ", seen.out);
    nf_set_print(seen.out, &nf_dtype_words, f->dtypes);
    fputs("; ", seen.out);
    nf_set_print(seen.out, &nf_kind_words, f->kinds);
    put_field(out, "seen with", nf_text_close(&seen));
  }
}

char *nf_finding_forms(const nf_finding *f, int most) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (int i = 1; i < f->forms.count && i <= most; i++)
    put_field(out, "also", nf_describe_entry(&f->forms.entries[i]));
  if (f->forms.count - 1 > most)
    put_field(out, "",
              nf_sprintf("and %d more, which its report.md lists", f->forms.count - 1 - most));
  return nf_text_close(&text);
}

char *nf_finding_text(const nf_finding *f) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  put_failure(out, f);
  if (f->witness.failure.verdict.kind == NF_CALL_ERROR && f->traits.layout &&
      f->target->language == NF_PYTHON && !nf_is_bundled(f->target))
    put_field(
        out, "hint",
        nf_strdup("if it is not meant for this layout, declare what it takes with nanfuzz.target"));
  if (!f->witness.is_minimal && !f->known)
    put_field(out, "hint",
              nf_strdup("this run did not minimize it; `nanfuzz minimize` does that to its "
                        "case.json, and says whether it is known"));
  if (f->known)
    put_field(out, "known", nf_sprintf("%s\n%s", f->known->reason, f->known->link));
  if (f->repro)
    put_field(out, "repro", nf_sprintf("%s/%s", f->folder, f->repro));
  return nf_text_close(&text);
}

static void add_flags(nf_words *command, const char *option, const nf_words *flags) {
  if (!flags->count)
    return;
  nf_text text;
  nf_put_command(nf_text_open(&text), flags);
  char *line = nf_text_close(&text);
  nf_words_add(command, "%s=%s", option, line);
  free(line);
}

// `folder` holds the case and the contract; or is empty, for those that the user has.
static char *replay_command(const nf_finding *f, const char *folder, const nf_target_desc *asked) {
  const nf_target_desc *target = f->target;
  nf_words command = {0};
  nf_words_add(&command, "nanfuzz");
  nf_words_add(&command, target->sides[0] ? "diff" : "replay");
  for (int i = 0; i < (target->sides[0] ? 2 : 1); i++) {
    char *name = nf_target_spelling(target->sides[0] ? target->sides[i] : target);
    nf_words_add(&command, "%s", name);
    free(name);
  }
  nf_words_add(&command, "%s%scase.json", folder, *folder ? "/" : "nanfuzz-");
  if (asked->asked_contract && *folder)
    nf_words_add(&command, "--contract=%s/contract.json", folder);
  else if (asked->asked_contract)
    nf_words_add(&command, "--contract=%s", asked->asked_contract);
  if (asked->setup.worker.is_sanitized)
    nf_words_add(&command, "--sanitize");
  if (asked->setup.worker.timeout > 0)
    nf_words_add(&command, "--timeout=%g", asked->setup.worker.timeout);
  if (asked->setup.limits.max_bytes > NF_DEFAULT_MAX_BYTES)
    nf_words_add(&command, "--max-bytes=%" PRId64, asked->setup.limits.max_bytes);
  if (asked->call)
    nf_words_add(&command, "--call=%s", asked->call);
  if (asked->setup.worker.index_type.bits)
    nf_words_add(&command, "--index-type=%s", nf_index_type_name(asked->setup.worker.index_type));
  if (asked->setup.limits.takes && !nf_is_bundled(f->target)) {
    nf_text layouts;
    nf_set_print(nf_text_open(&layouts), &nf_layout_words, asked->setup.limits.takes);
    char *names = nf_text_close(&layouts);
    nf_words_add(&command, "--takes=%s", names);
    free(names);
  }
  if (asked->setup.limits.outputs) // a basic op implies its outputs
    nf_words_add(&command, "--outputs=%s",
                 f->traits.op < NF_BASIC_COUNT || asked->setup.limits.outputs == NF_BOTH_OUTPUTS
                     ? "value,index"
                 : asked->setup.limits.outputs == NF_VALUE_OUTPUT ? "value"
                                                                  : "index");
  for (nf_helper role = 0; role < NF_HELPER_COUNT; role++)
    if (asked->helpers[role])
      nf_words_add(&command, "--%s=%s", (const char *[]){"reference", "prepare", "check"}[role],
                   asked->helpers[role]);
  if (asked->setup.worker.is_backward)
    nf_words_add(&command, "--backward");
  if (asked->setup.worker.value_type.is_set)
    nf_words_add(&command, "--value-type=%s",
                 nf_formats[asked->setup.worker.value_type.dtype].name);
  if (asked->setup.contract.rtol.is_set)
    nf_words_add(&command, "--rtol=%.17g", asked->setup.contract.rtol.amount);
  if (asked->setup.contract.atol.is_set)
    nf_words_add(&command, "--atol=%.17g", asked->setup.contract.atol.amount);
  add_flags(&command, "--cflags", &asked->cflags);
  add_flags(&command, "--ldflags", &asked->ldflags);
  nf_text text;
  nf_put_command(nf_text_open(&text), &command);
  nf_words_free(&command);
  return nf_text_close(&text);
}

char *nf_replay_command(const nf_finding *f, const nf_target_desc *asked) {
  return replay_command(f, f->folder, asked);
}

char *nf_finding_log_command(const nf_finding *f, const nf_target_desc *asked) {
  enum { MOST_MARKS = 300 };
  int64_t marks = 0;
  for (int i = 0; i <= f->witness.c.before; i++)
    marks += nf_total_stored_count(&f->witness.c.calls[i]);
  if (marks > MOST_MARKS)
    return nf_strdup("  the case is too large for a log; `nanfuzz minimize` shrinks it\n");
  json_t *object = nf_case_to_json(&f->witness.c);
  char *json = json_dumps(object, 0), *replay = replay_command(f, "", asked);
  nf_text text;
  put_field(nf_text_open(&text), "again",
            nf_sprintf("echo '%s' > nanfuzz-case.json && %s", json, replay));
  json_decref(object);
  free(json);
  free(replay);
  return nf_text_close(&text);
}

// The line of --version that has the number in it.
static char *compiler_version(const nf_target_desc *target) {
  nf_words full = {0}, command = {0};
  nf_add_compiler(&full, target);
  nf_words_add(&command, "%s", full.items[0]);
  nf_words_add(&command, "--version");
  nf_finished run;
  nf_error ignored;
  char *version = NULL;
  if (nf_run(&command, &run, &ignored)) {
    const char *line = strstr(run.output, "Cuda compilation tools");
    line = line ? line : run.output;
    version = nf_sprintf("%.*s", (int)strcspn(line, "\n"), line);
    nf_finished_free(&run);
  }
  nf_words_free(&full);
  nf_words_free(&command);
  return version ? version : nf_strdup("");
}

static char *environment(const nf_target_desc *target) {
  struct utsname system = {0};
  uname(&system);
  nf_text text;
  FILE *out = nf_text_open(&text);
  put_field(out, "device", nf_strdup(target->device));
  put_field(out, "versions", nf_strdup(target->version));
  if (target->includes_file && target->language < NF_OPENCL)
    put_field(out, "compiler", compiler_version(target));
  put_field(out, "system", nf_sprintf("%s %s %s", system.sysname, system.release, system.machine));
  put_field(out, "found by", nf_strdup("nanfuzz " NF_VERSION));
  return nf_text_close(&text);
}

// Takes over `text`.
static void put_block(FILE *out, const char *language, char *text) {
  nf_put_code_block(out, language, text);
  free(text);
}

// Whatever came from the user or the target stands in a code block.
char *nf_finding_page(const nf_finding *f, const nf_target_desc *asked) {
  const nf_verdict verdict = f->witness.failure.verdict;
  nf_text page, failure;
  FILE *out = nf_text_open(&page);
  fprintf(out, "# %s in %s of %s\n\n", nf_kinds[verdict.kind].name, nf_op_name(f->traits.op),
          nf_formats[f->traits.dtype].name);
  put_failure(nf_text_open(&failure), f);
  put_block(out, "text", nf_text_close(&failure));
  if (json_array_size(json_object_get(f->where, "path")) > 1) {
    fputs("\nThe winner's path, with `>` at the step that went wrong:\n\n", out);
    put_block(out, "text", nf_path_text(f));
  }
  if (f->forms.count > 1) {
    fputs("\nThese failures seem to have the same cause, and are accepted with it:\n\n", out);
    put_block(out, "text", nf_finding_forms(f, f->forms.count));
  }
  fprintf(out, "\n## The rule broken\n\n%s %s\n\n", nf_kinds[verdict.kind].rule,
          verdict.hazard
              ? "The contract is silent here, so this breaks no promise; it still hurts callers."
              : "The contract that was checked:");
  put_block(out, "json", nf_json_print(f->target->contract));
  fprintf(out,
          "\n## To reproduce\n\nThis runs `%s`, and exits non-zero while the bug is there.%s\n\n",
          f->repro, f->witness.is_minimal ? "" : " The case is not fully minimized.");
  nf_put_code_block(out, "sh", f->repro_command);
  fputs("\nOr, with nanfuzz and `case.json`:\n\n", out);
  put_block(out, "sh", nf_replay_command(f, asked));
  if (nf_total_stored_count(nf_case_input(&f->witness.c)) <= 256) {
    fputc('\n', out);
    put_block(out, "json", nf_case_print(&f->witness.c));
  }
  fputs("\n## Environment\n\n", out);
  put_block(out, "text", environment(f->target));
  return nf_text_close(&page);
}
