#include "harness/target/compile.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"
#include "harness/target/cache.h"
#include "harness/target/toolkit.h"

#include <sys/wait.h>

static bool is_on_runner(const nf_target_desc *target) {
  return target->language == NF_CUDA && !target->arch;
}

static bool has_flag(const nf_words *flags, const char *prefix) {
  for (int i = 0; i < flags->count; i++)
    if (nf_starts_with(flags->items[i] + strspn(flags->items[i], "-"), prefix))
      return true;
  return false;
}

static bool has_own_compiler(const nf_target_desc *target) {
  return target->compiler && *target->compiler;
}

static char *nvcc_of(const nf_target_desc *target) {
  return has_own_compiler(target) && !getenv("NANFUZZ_NVCC") ? nf_strdup(target->compiler)
                                                             : nf_find_nvcc();
}

// For C or C++; on the CPU runner, for the translated PTX.
static const char *cpu_compiler_of(const nf_target_desc *target) {
  return has_own_compiler(target) && target->language != NF_CUDA
             ? target->compiler
             : nf_cpu_compiler(target->language == NF_C || is_on_runner(target));
}

// Plain "nvcc" if PATH finds the same one, so that a repro's command works on another machine.
static void add_nvcc(nf_words *command, const nf_target_desc *target) {
  char *nvcc = nvcc_of(target), *on_path = nf_find_program("nvcc");
  nf_words_add(command, "%s", !nvcc || (on_path && strcmp(nvcc, on_path) == 0) ? "nvcc" : nvcc);
  free(nvcc);
  free(on_path);
}

static void add_usual_options(nf_words *command, const nf_target_desc *target) {
  const nf_words *flags = &target->cflags;
  if (!target->compiler && target->language != NF_C && !has_flag(flags, "std"))
    nf_words_add(command, "-std=c++17");
  if (!target->compiler && !has_flag(flags, "O"))
    nf_words_add(command, "-O2");
  if (target->arch && !has_flag(flags, "arch") && !has_flag(flags, "gencode") &&
      !has_flag(flags, "gpu-arch") && !has_flag(flags, "generate-code"))
    nf_words_add(command, "-arch=%s", target->arch);
}

// NVIDIA's wheels have their libraries in lib, where nvcc does not look.
static void add_wheel_libraries(nf_words *command) {
  char *nvcc = nf_find_nvcc(), *bin = nf_folder_of(nvcc ? nvcc : ""),
       *library = nf_sprintf("%s/../lib/libcudart_static.a", bin);
  if (nf_is_file(library))
    nf_words_add(command, "-L%s/../lib", bin);
  free(nvcc);
  free(bin);
  free(library);
}

void nf_add_compiler(nf_words *command, const nf_target_desc *target) {
  if (target->language == NF_CUDA)
    add_nvcc(command, target);
  else
    nf_words_add(command, "%s", cpu_compiler_of(target));
  add_usual_options(command, target);
  if (target->language == NF_CUDA)
    add_wheel_libraries(command);
}

void nf_add_builder(nf_words *command, const nf_target_desc *target, const char *runner) {
  if (!is_on_runner(target)) {
    nf_add_compiler(command, target);
    return;
  }
  nf_words_add(command, "bash");
  nf_words_add(command, "%s/build", runner);
  nf_words_add(command, "--nvcc");
  add_nvcc(command, target);
  add_usual_options(command, target);
}

static void add_module_options(nf_words *command, const nf_target_desc *target,
                               const char *runner) {
  const char *compiler = cpu_compiler_of(target);
  nf_error never;
  if (is_on_runner(target)) {
    nf_words_add(command, "--with=%s", compiler);
    nf_words_add(command, "-fsanitize-coverage=trace-pc");
    if (!nf_is_bundled(target) && !target->setup.worker.is_sanitized)
      nf_words_add(command, "--late");
  } else if (target->arch) {
    nf_words_add(command, "-Xcompiler=-fPIC");
    if (nf_is_bundled(target)) // it may have several files
      nf_words_add(command, "--threads=0");
  } else {
    nf_words_split(command, "-fPIC -g1", &never); // -g1 gives the line of a crash
    nf_words_split(command,
                   nf_starts_with(nf_base_name(compiler), "clang") ? NF_CLANG_COVERAGE
                                                                   : "-fsanitize-coverage=trace-pc",
                   &never);
  }
  // The user's functions must not give way to the C library's of the same name.
  nf_words_split(command, "-shared -Xlinker -Bsymbolic -Xlinker -zlazy", &never);
  // Code that a --call cannot reach is dropped, and need not link. The CPU runner always does so.
  if (target->call && !is_on_runner(target)) {
    nf_words_split(command,
                   target->arch ? "-Xcompiler=-ffunction-sections,-fdata-sections"
                                : "-ffunction-sections -fdata-sections",
                   &never);
    nf_words_split(command, "-Xlinker --gc-sections -Xlinker", &never);
    nf_words_add(command,
                 target->arch ? "--version-script=\"%s/exports.txt\"" // nvcc runs a shell
                              : "--version-script=%s/exports.txt",
                 runner);
  }
}

static nf_words module_command(const nf_target_desc *target, const nf_words *inputs) {
  nf_words command = {0};
  char *runner = nf_own_path("runner");
  nf_add_builder(&command, target, runner);
  add_module_options(&command, target, runner);
  nf_words_extend(&command, &target->cflags);
  nf_words_extend(&command, inputs);
  nf_words_add(&command, "-o");
  nf_words_add(&command, "%s", target->setup.worker.module);
  nf_words_extend(&command, &target->ldflags);
  nf_words_add(&command, "-lm");
  free(runner);
  return command;
}

static bool check_run(const nf_target_desc *target, const nf_finished *run, nf_error *error) {
  if (is_on_runner(target) && WIFEXITED(run->wait_status) && WEXITSTATUS(run->wait_status) == 3)
    return nf_cannot_test(error, "%s", run->output);
  return !run->wait_status || nf_bad_input(error, "it does not compile:\n%s", run->output);
}

bool nf_compile(const nf_target_desc *target, const nf_words *inputs, nf_error *error) {
  if (target->language == NF_CUDA && !has_own_compiler(target) && !nf_require_nvcc(error))
    return false;
  nf_words command = module_command(target, inputs);
  nf_finished run;
  bool ok = nf_run_cached(&(nf_build){&command, target, target->setup.worker.module}, &run, error);
  if (ok) {
    ok = check_run(target, &run, error);
    nf_finished_free(&run);
  }
  nf_words_free(&command);
  return ok;
}

bool nf_compile_is_cached(const nf_target_desc *target, const nf_words *inputs) {
  nf_words command = module_command(target, inputs);
  const bool found = nf_take_from_cache(&(nf_build){&command, target, target->setup.worker.module});
  nf_words_free(&command);
  return found;
}
