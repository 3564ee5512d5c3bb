#include "harness/target/toolkit.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"

#include <string.h>

char *nf_find_nvcc(void) {
  static const char *const places[] = {NF_NVCC, "/usr/local/cuda/bin/nvcc"};
  const char *named = getenv("NANFUZZ_NVCC");
  if (named)
    return *named ? nf_absolute(named) : NULL;
  char *found = nf_find_program("nvcc");
  for (int i = 0; i < NF_COUNT(places) && !found; i++)
    found = nf_is_file(places[i]) ? nf_strdup(places[i]) : NULL;
  return found;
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
