#include "harness/target/compile.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"

#include <ctype.h>
#include <sys/wait.h>

bool nf_language_of(const char *path, nf_language *language) {
  static const struct {
    const char *ending;
    nf_language language;
  } endings[] = {{".c", NF_C},     {".cpp", NF_CXX},  {".cc", NF_CXX},    {".cxx", NF_CXX},
                 {".cu", NF_CUDA}, {".cuh", NF_CUDA}, {".so", NF_BINARY}, {".py", NF_PYTHON}};
  for (int i = 0; i < NF_COUNT(endings); i++) {
    if (nf_ends_with(path, endings[i].ending)) {
      *language = endings[i].language;
      return true;
    }
  }
  *language = NF_BINARY;
  return strstr(nf_base_name(path), ".so.") != NULL;
}

static void add_absolute(nf_words *to, const char *prefix, const char *path) {
  char *absolute = nf_absolute(path);
  nf_words_add(to, "%s%s", prefix, absolute);
  free(absolute);
}

static bool adopt_flags(nf_words *to, const nf_words *from, nf_error *error) {
  for (int i = 0; i < from->count; i++) {
    const char *flag = from->items[i];
    if (strpbrk(flag, "\r\n"))
      return nf_bad_input(error, "a compiler flag holds a line break");
    if (flag[0] == '-' && (flag[1] == 'I' || flag[1] == 'L') && (flag[2] || i + 1 < from->count)) {
      const char *path = flag[2] ? flag + 2 : from->items[++i];
      add_absolute(to, flag[1] == 'I' ? "-I" : "-L", path);
      if (flag[1] == 'L') { // so that what is linked is also found when it runs
        nf_words_add(to, "-Xlinker");
        add_absolute(to, "-rpath=", path);
      }
    } else if (flag[0] != '-' &&
               (nf_is_file(flag) || (i && nf_starts_with(from->items[i - 1], "-i")))) {
      add_absolute(to, "", flag);
    } else {
      nf_words_add(to, "%s", flag);
    }
  }
  return true;
}

bool nf_source_open(nf_source *source, const char *path, const nf_words *cflags,
                    const nf_words *ldflags, nf_error *error) {
  *source = (nf_source){.path = nf_absolute(path)};
  source->folder = nf_folder_of(source->path);
  if (!nf_is_file(path))
    return nf_bad_input(error, "there is no such file");
  if (!nf_language_of(path, &source->language))
    return nf_bad_input(error, "a target's file must end in .c, .cpp, .cu, .so or .py");
  for (const char *p = source->path; *p; p++)
    if (iscntrl((unsigned char)*p) || *p == '"' || *p == '\\')
      return nf_bad_input(error, "a path with \", \\ or a control character cannot be #included");
  return adopt_flags(&source->cflags, cflags, error) &&
         adopt_flags(&source->ldflags, ldflags, error);
}

void nf_source_free(nf_source *source) {
  free(source->path);
  free(source->folder);
  free(source->head);
  free(source->call);
  free(source->arch);
  free(source->launcher);
  nf_words_free(&source->cflags);
  nf_words_free(&source->ldflags);
  *source = (nf_source){0};
}

static bool has_program(const char *name) {
  char *path = nf_find_program(name);
  bool found = path != NULL;
  free(path);
  return found;
}

// clang where there is one: its coverage is cheaper, and keeps ternaries as branches.
static const char *cpu_compiler(nf_language language) {
  if (language == NF_C)
    return has_program("clang") ? "clang" : "cc";
  return has_program("clang++") ? "clang++" : "c++";
}

static const char *nvcc(void) {
  static const char *const places[] = {NF_NVCC, "/usr/local/cuda/bin/nvcc"};
  for (int i = 0; i < NF_COUNT(places) && !has_program("nvcc"); i++)
    if (nf_is_file(places[i]))
      return places[i];
  return "nvcc";
}

char *nf_toolkit_folder(void) {
  char *found = nf_find_program("nvcc"), *real = realpath(found ? found : nvcc(), NULL);
  char *bin = nf_folder_of(real ? real : "/usr/local/cuda/bin/nvcc"), *folder = nf_folder_of(bin);
  free(found);
  free(real);
  free(bin);
  return folder;
}

static bool has_flag(const nf_words *flags, const char *prefix) {
  for (int i = 0; i < flags->count; i++)
    if (nf_starts_with(flags->items[i] + strspn(flags->items[i], "-"), prefix))
      return true;
  return false;
}

void nf_add_compiler(nf_words *command, const nf_source *source) {
  const nf_words *flags = &source->cflags;
  nf_words_add(command, "%s",
               source->language == NF_CUDA ? nvcc() : cpu_compiler(source->language));
  if (source->language != NF_C && !has_flag(flags, "std"))
    nf_words_add(command, "-std=c++17");
  if (!has_flag(flags, "O"))
    nf_words_add(command, "-O2");
  if (source->arch && !has_flag(flags, "arch") && !has_flag(flags, "gencode") &&
      !has_flag(flags, "gpu-arch") && !has_flag(flags, "generate-code"))
    nf_words_add(command, "-arch=%s", source->arch);
}

static void add_coverage(nf_words *command, const char *compiler) {
  if (!nf_starts_with(compiler, "clang")) {
    nf_words_add(command, "-fsanitize-coverage=trace-pc");
    return;
  }
  nf_error never;
  nf_words_split(command, NF_CLANG_COVERAGE, &never);
}

static nf_words module_command(const nf_source *source) {
  nf_words command = {0};
  if (source->language == NF_CUDA && !source->arch) {
    char *build = nf_own_path("runner/build");
    nf_words_add(&command, "%s", build);
    nf_words_add(&command, "--with");
    nf_words_add(&command, "%s", cpu_compiler(NF_CUDA));
    free(build);
  } else {
    nf_add_compiler(&command, source);
    nf_words_add(&command, source->language == NF_CUDA ? "-Xcompiler=-fPIC" : "-fPIC");
  }
  if (source->language != NF_CUDA || !source->arch)
    add_coverage(&command, cpu_compiler(source->language));
  nf_words_add(&command, "-shared");
  // The user's functions must not give way to the C library's of the same name.
  nf_words_add(&command, "-Xlinker");
  nf_words_add(&command, "-Bsymbolic");
  return command;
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
  bool ok = nf_run(&command, &run, error);
  if (!ok && source->arch && !nf_interrupted())
    nf_error_prefix(error, "a .cu file needs the CUDA Toolkit on a GPU, or else --device cpu");
  if (ok) {
    if (WIFEXITED(run.wait_status) && WEXITSTATUS(run.wait_status) == 3 && !source->arch)
      ok = nf_cannot_test(error, "%s\nIt needs a GPU.", run.output);
    else if (run.wait_status)
      ok = nf_bad_input(error, "it does not compile:\n%s", run.output);
    nf_finished_free(&run);
  }
  nf_words_free(&command);
  return ok;
}

bool nf_compile(const nf_source *source, const char *file, const nf_words *options,
                const char *module, nf_error *error) {
  if (run_compiler(source, file, options, module, error))
    return true;
  if (source->language != NF_CUDA || source->arch || error->status != NF_EXIT_BAD_INPUT)
    return false;
  // Is the source at fault, or the runner? Where there is an nvcc, it can tell.
  nf_source for_gpu = *source;
  for_gpu.arch = "sm_80";
  nf_error *second = nf_alloc(sizeof *second);
  if (run_compiler(&for_gpu, file, options, module, second))
    nf_error_set(error, NF_EXIT_CANNOT_TEST,
                 "nvcc takes it, but it uses a part of CUDA that the CPU runner does not model; "
                 "there %s",
                 error->text);
  free(second);
  return false;
}

bool nf_compile_plugin(const nf_source *source, const char *module, nf_error *error) {
  nf_words options = {0};
  char *headers = nf_own_path("include");
  nf_words_add(&options, "-isystem");
  nf_words_add(&options, "%s", headers);
  bool ok = nf_compile(source, source->path, &options, module, error);
  free(headers);
  nf_words_free(&options);
  return ok;
}
