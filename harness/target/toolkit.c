#include "harness/target/toolkit.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"

#include <string.h>

#define CUDA_WHEELS "cuda-toolkit[nvcc,nvvm,crt,cudart,cccl,cupti]==13.0.*"

// Where pip is to put NVIDIA's wheels. nanfuzz's own wheel is installed in the same folder.
static char *wheel_folder(bool *is_wheel) {
  char *package = nf_own_path("../../../__main__.py");
  *is_wheel = nf_is_file(package);
  free(package);
  char *path = nf_own_path(*is_wheel ? "../../../.." : "cuda"), *real = realpath(path, NULL);
  free(real ? path : NULL);
  return real ? real : path;
}

char *nf_find_nvcc(void) {
  const char *named = getenv("NANFUZZ_NVCC");
  if (named)
    return *named ? nf_absolute(named) : NULL;
  bool is_wheel;
  char *wheels = wheel_folder(&is_wheel),
       *of_wheels = nf_sprintf("%s/nvidia/cu13/bin/nvcc", wheels);
  const char *const places[] = {of_wheels, NF_NVCC, "/usr/local/cuda/bin/nvcc"};
  char *found = nf_find_program("nvcc");
  for (int i = 0; i < NF_COUNT(places) && !found; i++)
    found = nf_is_file(places[i]) ? nf_strdup(places[i]) : NULL;
  free(wheels);
  free(of_wheels);
  return found;
}

bool nf_require_nvcc(nf_error *error) {
  char *nvcc = nf_find_nvcc();
  const bool has_nvcc = nvcc && nf_is_file(nvcc);
  free(nvcc);
  if (has_nvcc)
    return true;
  bool is_wheel;
  char *wheels = wheel_folder(&is_wheel);
  nf_text text;
  fputs(is_wheel ? "pip install 'nanfuzz[cuda]'" : "pip install '" CUDA_WHEELS "' --target ",
        nf_text_open(&text));
  if (!is_wheel)
    nf_put_shell_word(text.out, wheels);
  char *command = nf_text_close(&text);
  nf_error_set(error, NF_EXIT_CANNOT_TEST,
               "CUDA source needs nvcc, and %s. This installs it:\n  %s",
               getenv("NANFUZZ_NVCC") ? "NANFUZZ_NVCC names none" : "there is none", command);
  free(command);
  free(wheels);
  return false;
}

// The nvcc on PATH is often a script that starts the real one, which says where it is.
char *nf_toolkit_folder(void) {
  static const char key[] = "#$ _HERE_=";
  char *nvcc = nf_find_nvcc(), *folder = NULL;
  char *argv[] = {nvcc, "--dryrun", "-E", "none.cu", NULL};
  nf_finished finished;
  nf_error ignored;
  if (nvcc && nf_run(&(nf_words){argv, NF_COUNT(argv) - 1}, &finished, &ignored)) {
    char *line = strstr(finished.output, key);
    folder = line ? nf_folder_of(strsep(&line, "\n") + strlen(key)) : NULL;
    nf_finished_free(&finished);
  }
  free(nvcc);
  return folder ? folder : nf_strdup("/usr/local/cuda");
}

const char *nf_cpu_compiler(bool is_c) {
  const char *clang = is_c ? "clang" : "clang++";
  char *path = nf_find_program(clang);
  const bool has_clang = path != NULL;
  free(path);
  return has_clang ? clang : is_c ? "cc" : "c++";
}
