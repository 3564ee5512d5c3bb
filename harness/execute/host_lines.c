#include "harness/execute/host_lines.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

char *nf_lines_at(const char *module, const uint64_t offsets[2]) {
  nf_words command = {0};
  nf_error ignored;
  nf_finished run = {0};
  nf_text text;
  nf_words_split(&command, "addr2line --inlines -e", &ignored);
  nf_words_add(&command, "%s", module);
  for (int i = 0; i < 2 && offsets[i]; i++)
    nf_words_add(&command, "%" PRIx64, offsets[i]);
  nf_text_open(&text);
  char *rest = NULL;
  if (nf_run(&command, &run, &ignored) && !run.wait_status) {
    for (char *line = strtok_r(run.output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
      const char *name = nf_base_name(line);
      if (strcspn(name, ".") < strcspn(name, ": ") && !strchr(name, '?') &&
          !nf_starts_with(name, "adapter."))
        fprintf(text.out, "%.*s\n", (int)(name - line + (int)strcspn(name, " ")), line);
    }
  }
  nf_finished_free(&run);
  nf_words_free(&command);
  return nf_text_close(&text);
}

static nf_line look_up(uintptr_t address) {
  Dl_info module;
  if (!dladdr((void *)address, &module)) // NOLINT(performance-no-int-to-ptr)
    return (nf_line){0};
  char *lines = nf_lines_at(module.dli_fname,
                            (uint64_t[]){address - 1 - (uintptr_t)module.dli_fbase, 0}),
       *rest = NULL, *line = strtok_r(lines, "\n", &rest);
  while (line && nf_starts_with(line, "/usr/") && strstr(line, "/include/"))
    line = strtok_r(NULL, "\n", &rest);
  const char *colon = line ? strrchr(line, ':') : NULL;
  const nf_line found = {colon ? nf_sprintf("%.*s", (int)(colon - line), line) : NULL,
                         colon ? (u32)strtoul(colon + 1, NULL, 10) : 0};
  free(lines);
  return found;
}

const nf_line *nf_host_line(uintptr_t address) {
  static struct known {
    uintptr_t address;
    nf_line line;
    struct known *next;
  } * all;
  struct known *k = all;
  while (k && k->address != address)
    k = k->next;
  if (!k) {
    k = nf_alloc(sizeof *k);
    *k = (struct known){address, look_up(address), all};
    all = k;
  }
  return k->line.path ? &k->line : NULL;
}
