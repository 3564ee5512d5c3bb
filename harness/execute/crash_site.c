#include "harness/execute/crash_site.h"

#include "harness/base/files.h"
#include "harness/base/util.h"
#include "harness/execute/host_lines.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

static nf_worker_memory *shared;
static uintptr_t module_base, code_start, code_end;

static int find_code(struct dl_phdr_info *info, size_t size, void *path) {
  (void)size;
  for (int i = 0; i < info->dlpi_phnum && strcmp(info->dlpi_name, path) == 0; i++) {
    if (info->dlpi_phdr[i].p_type == PT_LOAD && info->dlpi_phdr[i].p_flags & PF_X) {
      module_base = info->dlpi_addr;
      code_start = module_base + info->dlpi_phdr[i].p_vaddr;
      code_end = code_start + info->dlpi_phdr[i].p_memsz;
    }
  }
  return 0;
}

// An abort is often in a helper that all checks share, so its caller counts too.
static void note_crash(int number, siginfo_t *info, void *context) {
  (void)info;
  void *frames[32];
  const uintptr_t at = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  int found = at >= code_start && at < code_end;
  shared->crash_offsets[0] = found ? at - module_base : 0;
  for (int i = 0, count = found ? 0 : backtrace(frames, NF_COUNT(frames)); i < count; i++)
    if ((uintptr_t)frames[i] > code_start && (uintptr_t)frames[i] <= code_end &&
        found < 1 + (number == SIGABRT))
      shared->crash_offsets[found++] = (uintptr_t)frames[i] - 1 - module_base;
  raise(number);
}

void nf_watch_for_crashes(nf_worker_memory *memory) {
  static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
  static char stack[1 << 16];
  shared = memory;
  dl_iterate_phdr(find_code, memory->setup.module);
  sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
  const struct sigaction action = {.sa_sigaction = note_crash,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | (int)SA_RESETHAND};
  for (int i = 0; i < NF_COUNT(numbers); i++) {
    struct sigaction before;
    if (sigaction(numbers[i], NULL, &before) == 0 &&
        before.sa_handler == SIG_DFL) // not a sanitizer's
      sigaction(numbers[i], &action, NULL);
  }
}

static char *look_up(const char *module, const uint64_t offsets[2]) {
  nf_text text;
  nf_text_open(&text);
  char *lines = nf_lines_at(module, offsets), *rest = NULL;
  for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    fprintf(text.out, "%s %s", ftell(text.out) ? ", from" : ", at", nf_base_name(line));
  free(lines);
  return nf_text_close(&text);
}

const char *nf_take_crash_site(nf_worker_memory *memory) {
  static struct {
    uint64_t offsets[2];
    char *text;
  } sites[61];
  uint64_t *offsets = memory->crash_offsets;
  if (!offsets[0])
    return "";
  const size_t i = (offsets[0] ^ offsets[1]) % NF_COUNT(sites);
  if (memcmp(sites[i].offsets, offsets, sizeof sites[i].offsets) != 0) {
    free(sites[i].text);
    sites[i].text = look_up(memory->setup.module, offsets);
    memcpy(sites[i].offsets, offsets, sizeof sites[i].offsets);
  }
  offsets[0] = offsets[1] = 0;
  return sites[i].text;
}
