#include "harness/target/toolkit.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"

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

char *nf_toolkit_folder(void) {
  char *found = nf_find_nvcc(), *real = found ? realpath(found, NULL) : NULL;
  char *bin = nf_folder_of(real ? real : "/usr/local/cuda/bin/nvcc"), *folder = nf_folder_of(bin);
  free(found);
  free(real);
  free(bin);
  return folder;
}

const char *nf_cpu_compiler(bool is_c) {
  const char *clang = is_c ? "clang" : "clang++";
  char *path = nf_find_program(clang);
  const bool has_clang = path != NULL;
  free(path);
  return has_clang ? clang : is_c ? "cc" : "c++";
}
