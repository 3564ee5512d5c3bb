// The temporary folder. It is locked while in use, so that a later run can clear away one that a
// killed run left.
#include "harness/base/files.h"
#include "harness/target/catalog.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char stem[] = "nanfuzz-temporary-";

static void sweep(const char *folder) {
  glob_t found = {0};
  char *pattern = nf_sprintf("%s/%s??????", folder, stem);
  glob(pattern, 0, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    struct stat info;
    const int fd = open(found.gl_pathv[i], O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
      continue;
    // The age is for a TMPDIR that machines share, where a lock may not be seen.
    if (fstat(fd, &info) == 0 && info.st_uid == getuid() &&
        time(NULL) - info.st_mtime > 7 * 86400 && flock(fd, LOCK_EX | LOCK_NB) == 0)
      nf_remove_tree(found.gl_pathv[i]);
    close(fd);
  }
  globfree(&found);
  free(pattern);
}

const char *nf_catalog_work(nf_catalog *catalog, nf_error *error) {
  if (catalog->work)
    return catalog->work;
  const char *temporary = getenv("TMPDIR");
  char *folder = nf_absolute(temporary && *temporary ? temporary : "/tmp");
  char *prefix = nf_sprintf("%s/%s", folder, stem);
  sweep(folder);
  catalog->work = nf_make_unique_folder(prefix, error);
  const int held = catalog->work ? open(catalog->work, O_DIRECTORY | O_CLOEXEC) : -1;
  if (held >= 0)
    flock(held, LOCK_EX | LOCK_NB);
  free(folder);
  free(prefix);
  return catalog->work;
}
