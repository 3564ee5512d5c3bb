#include "harness/target/launcher.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/target/toolkit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

__attribute__((weak)) void __asan_init(void);

// The `nanfuzz` script that pip installs sets NANFUZZ_PYTHON to its own interpreter.
static bool add_python(nf_words *command, nf_error *error) {
  const char *named = getenv("NANFUZZ_PYTHON");
  char *python = named && *named ? nf_strdup(named) : nf_find_program("python3");
  if (!python)
    return nf_cannot_test(error, "there is no python3 on PATH");
  char *nvcc = nf_find_nvcc();
  if (nvcc) // so that an extension is built with the same one
    setenv("NANFUZZ_NVCC", nvcc, true);
  free(nvcc);
  nf_words_add(command, "%s", python);
  nf_words_add(command, "-B");
  nf_add_own_path(command, "", "python/nanfuzz/_worker.py");
  free(python);
  return true;
}

static bool add_compute_sanitizer(nf_words *command, nf_target_desc *target, nf_error *error) {
  char *toolkit = nf_toolkit_folder(), *found = nf_find_program("compute-sanitizer");
  nf_words_add(command, found ? "%s" : "%s/bin/compute-sanitizer", found ? found : toolkit);
  free(toolkit);
  free(found);
  if (target->language == NF_CUDA)
    nf_words_add(&target->cflags, "-lineinfo");
  return (nf_is_file(command->items[0]) ||
          nf_cannot_test(error,
                         "--sanitize on a GPU needs compute-sanitizer, from the CUDA Toolkit")) &&
         nf_words_split(command, "--print-limit 1 --show-backtrace device --report-api-errors no",
                        error);
}

static bool was_built_with_asan(const char *path, nf_error *error) {
  size_t size = 0;
  char *bytes = nf_read_file(path, SIZE_MAX, &size, error);
  const bool found = bytes && memmem(bytes, size, "__asan_", 7);
  free(bytes);
  return found;
}

static bool add_asan(nf_words *command, nf_target_desc *target, nf_error *error) {
  if (nf_is_bundled(target) || target->language == NF_PYTHON ||
      (target->language == NF_BINARY && !was_built_with_asan(target->path, error)))
    return nf_cannot_test(error, "--sanitize on the CPU needs C, C++ or CUDA source, or a library "
                                 "built with -fsanitize=address");
  nf_words_split(&target->cflags, "-g -fsanitize=address", error);
  nf_words_split(command, "env ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0", error);
  if (__asan_init) // nanfuzz itself is linked with ASan
    return true;
  struct utsname system = {0};
  uname(&system);
  nf_words ask = {0};
  nf_words_add(&ask, "%s",
               target->compiler && target->language != NF_CUDA ? target->compiler
                                                               : nf_cpu_compiler(true));
  nf_words_add(&ask,
               nf_starts_with(nf_base_name(ask.items[0]), "clang")
                   ? "-print-file-name=libclang_rt.asan-%s.so"
                   : "-print-file-name=libasan.so%.0s",
               system.machine);
  nf_finished run;
  bool ok = nf_run(&ask, &run, error);
  if (ok) {
    ok = nf_is_file(run.output) ||
         nf_cannot_test(error, "%s has no shared ASan runtime", ask.items[0]);
    nf_words_add(command, "LD_PRELOAD=%s", run.output);
    nf_finished_free(&run);
  }
  nf_words_free(&ask);
  return ok;
}

bool nf_choose_launcher(nf_target_desc *target, bool sanitizes, nf_error *error) {
  const bool on_gpu = target->setup.worker.device != NF_CPU;
  nf_words command = {0};
  bool ok = !sanitizes || (on_gpu ? add_compute_sanitizer(&command, target, error)
                                  : add_asan(&command, target, error));
  if (ok && target->language == NF_PYTHON)
    ok = add_python(&command, error);
  else if (sanitizes)
    nf_add_own_path(&command, "", "nanfuzz-worker");
  nf_text text;
  nf_put_command(nf_text_open(&text), &command);
  char *line = nf_text_close(&text);
  nf_copy_text(target->setup.worker.launcher, sizeof target->setup.worker.launcher, line);
  free(line);
  nf_words_free(&command);
  return ok;
}
