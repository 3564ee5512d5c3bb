#include "harness/target/compile.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"
#include "harness/target/cache.h"
#include "harness/target/toolkit.h"

#include <sys/wait.h>

static bool is_on_runner(const nf_source *source) {
  return source->language == NF_CUDA && !source->arch;
}

bool nf_choose_runner(nf_source *source, nf_runner asked, nf_error *error) {
  char *nvcc = nf_find_nvcc();
  source->on_ptx = is_on_runner(source) && nvcc && asked != NF_SOURCE_RUNNER;
  free(nvcc);
  return source->on_ptx || !is_on_runner(source) || asked != NF_PTX_RUNNER ||
         nf_cannot_test(error,
                        "the PTX runner needs nvcc, and there is none; `ci/setup` installs it");
}

static bool has_flag(const nf_words *flags, const char *prefix) {
  for (int i = 0; i < flags->count; i++)
    if (nf_starts_with(flags->items[i] + strspn(flags->items[i], "-"), prefix))
      return true;
  return false;
}

// By its plain name where that finds it, so that a repro's command works on another machine.
static void add_nvcc(nf_words *command) {
  char *nvcc = nf_find_nvcc(), *on_path = nf_find_program("nvcc");
  nf_words_add(command, "%s", !nvcc || (on_path && strcmp(nvcc, on_path) == 0) ? "nvcc" : nvcc);
  free(nvcc);
  free(on_path);
}

static void add_usual_options(nf_words *command, const nf_source *source) {
  const nf_words *flags = &source->cflags;
  if (source->language != NF_C && !has_flag(flags, "std"))
    nf_words_add(command, "-std=c++17");
  if (!has_flag(flags, "O"))
    nf_words_add(command, "-O2");
  if (source->arch && !has_flag(flags, "arch") && !has_flag(flags, "gencode") &&
      !has_flag(flags, "gpu-arch") && !has_flag(flags, "generate-code"))
    nf_words_add(command, "-arch=%s", source->arch);
}

void nf_add_compiler(nf_words *command, const nf_source *source) {
  if (source->language == NF_CUDA)
    add_nvcc(command);
  else
    nf_words_add(command, "%s", nf_cpu_compiler(source->language == NF_C));
  add_usual_options(command, source);
}

void nf_add_builder(nf_words *command, const nf_source *source, const char *runner) {
  if (!is_on_runner(source)) {
    nf_add_compiler(command, source);
    return;
  }
  nf_words_add(command, "bash");
  nf_words_add(command, source->on_ptx ? "%s/ptx/build" : "%s/build", runner);
  if (source->on_ptx) {
    nf_words_add(command, "--nvcc");
    add_nvcc(command);
    add_usual_options(command, source);
  }
}

static nf_words module_command(const nf_source *source) {
  nf_words command = {0};
  char *runner = nf_own_path("runner");
  const char *compiler = nf_cpu_compiler(source->language == NF_C || source->on_ptx);
  nf_error never;
  nf_add_builder(&command, source, runner);
  if (is_on_runner(source)) {
    nf_words_add(&command, "--with");
    nf_words_add(&command, "%s", compiler);
  } else {
    nf_words_add(&command, source->language == NF_CUDA ? "-Xcompiler=-fPIC" : "-fPIC");
  }
  if (!source->arch && !source->on_ptx) // for the line of a crash
    nf_words_add(&command, "-g1");
  if (!source->arch)
    nf_words_split(&command,
                   nf_starts_with(compiler, "clang") && !source->on_ptx
                       ? NF_CLANG_COVERAGE
                       : "-fsanitize-coverage=trace-pc",
                   &never);
  // The user's functions must not give way to the C library's of the same name.
  nf_words_split(&command, "-shared -Xlinker -Bsymbolic -Xlinker -zlazy", &never);
  // What a call cannot reach is dropped, with all that it would need. The PTX runner always does
  // so.
  if (source->is_call && !source->on_ptx) {
    nf_words_split(&command,
                   source->arch ? "-Xcompiler=-ffunction-sections,-fdata-sections"
                                : "-ffunction-sections -fdata-sections",
                   &never);
    nf_words_split(&command, "-Xlinker --gc-sections -Xlinker", &never);
    nf_words_add(&command,
                 source->arch ? "--version-script=\"%s/exports.txt\"" // nvcc runs a shell
                              : "--version-script=%s/exports.txt",
                 runner);
  }
  free(runner);
  return command;
}

static bool judge_run(const nf_source *source, const nf_finished *run, nf_error *error) {
  if (!WIFEXITED(run->wait_status) || WEXITSTATUS(run->wait_status) != 3 || !is_on_runner(source))
    return !run->wait_status || nf_bad_input(error, "it does not compile:\n%s", run->output);
  return nf_cannot_test(
      error, source->on_ptx ? "%s" : "%s\nThat needs the PTX runner, which needs nvcc; or a GPU.",
      run->output);
}

static bool run_compiler(const nf_source *source, const char *file, const nf_words *options,
                         const char *module, nf_error *error) {
  nf_words command = module_command(source);
  nf_words_extend(&command, options);
  nf_words_extend(&command, &source->cflags);
  nf_words_add(&command, "%s", file);
  nf_words_add(&command, "-o");
  nf_words_add(&command, "%s", module);
  nf_words_extend(&command, &source->ldflags);
  nf_words_add(&command, "-lm");
  nf_finished run;
  bool ok = nf_run_cached(&(nf_build){&command, source, file, module}, &run, error);
  if (!ok && source->arch && !nf_interrupted())
    nf_error_prefix(error, "a .cu file needs the CUDA Toolkit on a GPU, or else --device cpu");
  if (ok) {
    ok = judge_run(source, &run, error);
    nf_finished_free(&run);
  }
  nf_words_free(&command);
  return ok;
}

bool nf_compile(const nf_source *source, const char *file, const nf_words *options,
                const char *module, nf_error *error) {
  if (run_compiler(source, file, options, module, error))
    return true;
  if (!is_on_runner(source) || source->on_ptx || error->status != NF_EXIT_BAD_INPUT)
    return false;
  // Is the source at fault, or the source runner? Where there is an nvcc, it can tell.
  nf_source for_gpu = *source;
  for_gpu.arch = "sm_80";
  nf_error *second = nf_alloc(sizeof *second);
  if (run_compiler(&for_gpu, file, options, module, second))
    nf_error_set(error, NF_EXIT_CANNOT_TEST,
                 "nvcc takes it, but it uses a part of CUDA that the source runner does not model; "
                 "there %s",
                 error->text);
  free(second);
  return false;
}

bool nf_compile_plugin(const nf_source *source, const char *module, nf_error *error) {
  nf_words options = {0};
  nf_words_add(&options, "-isystem");
  nf_add_own_path(&options, "", "include");
  bool ok = nf_compile(source, source->path, &options, module, error);
  nf_words_free(&options);
  return ok;
}
