#include "harness/target/opencl.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/target/c_text.h"

#include <ctype.h>
#include <string.h>

// Rewrites `name<<<sizes>>>` as a repro::launch (opencl/launch.hpp), and keeps the line numbers.
static char *with_launches(const char *call) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  bool is_open = false;
  for (const char *p = call, *end; *p; p = end) {
    end = nf_token_end(p);
    const char *next = end + strspn(end, " \t\r\n");
    if ((isalpha((unsigned char)*p) || *p == '_') && nf_starts_with(next, "<<<")) {
      fprintf(out, "repro::launch(repro_program, \"%.*s\", %.*s", (int)(end - p), p,
              (int)(next - end), end);
      end = next + 3;
      is_open = true;
    } else if (is_open && nf_starts_with(p, ">>>") && p[3] != '>') {
      fputc(')', out);
      end = p + 3;
      is_open = false;
    } else {
      fwrite(p, 1, (size_t)(end - p), out);
    }
  }
  return nf_text_close(&text);
}

static void put_define(FILE *out, const char *name, const char *text) {
  fprintf(out, "#define %s ", name);
  nf_put_c_string(out, text);
  fputc('\n', out);
}

// An OpenCL driver takes its options as one string. Some drivers understand double quotes in it.
static char *driver_options(const nf_words *flags) {
  nf_text text;
  FILE *out = nf_text_open(&text);
  for (int i = 0; i < flags->count; i++) {
    const char *flag = flags->items[i];
    if (nf_starts_with(flag, "-I") && strchr(flag, ' '))
      fprintf(out, " -I \"%s\"", flag + 2);
    else
      fprintf(out, " %s", flag);
  }
  return nf_text_close(&text);
}

// Defines the -D macros that the call mentions, such as a work-group size, for the host code too.
static void put_macros(FILE *out, const nf_words *flags, const char *call) {
  for (int i = 0; i < flags->count; i++) {
    if (!nf_starts_with(flags->items[i], "-D"))
      continue;
    const char *macro =
        flags->items[i][2] || i + 1 == flags->count ? flags->items[i] + 2 : flags->items[++i];
    const char *value = strchr(macro, '=');
    char *name = nf_sprintf("%.*s", (int)strcspn(macro, "="), macro);
    if (nf_mentions(call, name))
      fprintf(out, "#define %s %s\n", name, value ? value + 1 : "1");
    free(name);
  }
}

bool nf_opencl_adopt_call(nf_target_desc *target, nf_error *error) {
  const char *call = target->call;
  if (!strstr(call, "<<<"))
    return nf_bad_input(error, "the call launches no kernel: write NAME<<<GROUPS, ITEMS>>>(...)");
  char *options = driver_options(&target->cflags),
       *copy = nf_sprintf("source/%s", nf_base_name(target->path));
  nf_text head;
  FILE *out = nf_text_open(&head);
  fputs("// Your file, so that a fix shows here; on another machine, the copy.\n", out);
  put_define(out, "REPRO_FILE", target->path);
  put_define(out, "REPRO_COPY", copy);
  put_define(out, "REPRO_OPTIONS", options);
  put_define(out, "REPRO_DEVICE", target->gpu);
  fputs("#include \"opencl/launch.hpp\"\n", out);
  put_macros(out, &target->cflags, call);
  target->head = nf_text_close(&head);
  target->statements = with_launches(call);
  nf_words includes = {0}; // for a repro to copy headers from
  for (int i = 0; i < target->cflags.count; i++)
    if (nf_starts_with(target->cflags.items[i], "-I"))
      nf_words_add(&includes, "%s", target->cflags.items[i]);
  nf_words_free(&target->cflags);
  target->cflags = includes;
  nf_words_add(&target->ldflags, "-l:libOpenCL.so.1");
  free(options);
  free(copy);
  return true;
}
