#include "harness/target/reads.h"

#include "harness/base/files.h"
#include "harness/base/util.h"

#include <string.h>
#include <sys/stat.h>

static void add_to_list(nf_words *settings, const char *variable, const char *item) {
  const char *before = getenv(variable);
  const bool has_more = before && *before;
  nf_words_add(settings, "%s=%s%s%s", variable, has_more ? before : "", has_more ? ":" : "", item);
}

// LD_PRELOAD cannot hold a path with a space, so the library is found by its name.
void nf_reads_begin(const char *log, nf_words *settings) {
  nf_error ignored;
  char *folder = nf_own_path("preload");
  nf_write_path(log, "", &ignored);
  nf_words_add(settings, "NANFUZZ_READS=%s", log);
  add_to_list(settings, "LD_LIBRARY_PATH", folder);
  add_to_list(settings, "LD_PRELOAD", "libnanfuzz-reads.so");
  free(folder);
}

json_t *nf_reads_load(const char *log) {
  nf_error ignored;
  json_t *reads = json_object();
  char *text = nf_read_file(log, SIZE_MAX, NULL, &ignored), *own = nf_folder_of(log), *rest = NULL;
  const char *const left_out[] = {own, "/proc/", "/sys/", "/dev/"};
  for (char *line = text ? strtok_r(text, "\n", &rest) : NULL; line;
       line = strtok_r(NULL, "\n", &rest)) {
    char *path = strchr(line, ' ');
    for (int i = 0; path && i < NF_COUNT(left_out); i++)
      path = nf_starts_with(path + 1, left_out[i]) ? NULL : path;
    if (path && !json_object_get(reads, path + 1))
      json_object_set_new_nocheck(reads, path + 1, json_stringn(line, (size_t)(path - line)));
  }
  free(text);
  free(own);
  return reads;
}

bool nf_differs_from_stamp(const char *path, const char *stamp) {
  struct stat info;
  char now[64];
  if (stat(path, &info) != 0)
    return false;
  snprintf(now, sizeof now, "%lld.%lld.%ld", (long long)info.st_size,
           (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
  return strcmp(now, stamp) != 0;
}
