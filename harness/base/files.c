#include "harness/base/files.h"

#include "harness/base/util.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool nf_is_file(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && !S_ISDIR(info.st_mode);
}

bool nf_is_folder(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

const char *nf_base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

char *nf_folder_of(const char *path) {
  char *copy = nf_strdup(path), *folder = nf_strdup(dirname(copy));
  free(copy);
  return folder;
}

char *nf_absolute(const char *path) {
  char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
  while (here && nf_starts_with(path, "./"))
    path += 2;
  char *absolute = here ? nf_sprintf("%s/%s", here, path) : nf_strdup(path);
  free(here);
  return absolute;
}

char *nf_read_file(const char *path, size_t limit, size_t *size, nf_error *error) {
  FILE *in = fopen(path, "rbe");
  if (!in) {
    nf_error_set(error, NF_EXIT_BAD_INPUT, "%s: %s", path, strerror(errno));
    return NULL;
  }
  struct stat info;
  size_t stated = fstat(fileno(in), &info) == 0 ? (size_t)info.st_size : 0, total = 0;
  size_t room = (stated <= limit ? stated : 0) + 4096;
  char *data = nf_realloc(NULL, room + 1);
  while (stated <= limit && total <= limit &&
         (total += fread(data + total, 1, room - total, in)) == room)
    data = nf_realloc(data, (room *= 2) + 1);
  const int cause = ferror(in) ? errno : 0;
  fclose(in);
  data[total] = '\0';
  if (size)
    *size = total;
  if (cause)
    nf_error_set(error, NF_EXIT_BAD_INPUT, "%s: %s", path, strerror(cause));
  else if (stated > limit || total > limit)
    nf_error_set(error, NF_EXIT_BAD_INPUT, "%s: larger than the limit of %zu MiB", path,
                 limit >> 20);
  else
    return data;
  free(data);
  return NULL;
}

static bool write_all(int fd, const char *data, size_t size) {
  for (ssize_t done; size; data += done, size -= (size_t)done)
    if ((done = TEMP_FAILURE_RETRY(write(fd, data, size))) < 0)
      return false;
  return true;
}

// With O_TMPFILE the draft has no name until it is complete, so a killed run leaves no stray file.
static bool write_draft(const char *parent, const char *draft, const void *data, size_t size) {
  char link[64];
  int fd = open(parent, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  bool ok = fd >= 0 && write_all(fd, data, size) &&
            linkat(AT_FDCWD, link, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0;
  if (fd >= 0)
    close(fd);
  if (ok)
    return true;
  fd = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  ok = fd >= 0 && write_all(fd, data, size);
  return fd >= 0 && close(fd) == 0 && ok;
}

bool nf_write_bytes(const char *folder, const char *name, const void *data, size_t size,
                    nf_error *error) {
  char *path = nf_sprintf("%s/%s", folder, name), *parent = nf_folder_of(path);
  char *draft = nf_sprintf("%s/.draft-%016llx", parent, (unsigned long long)nf_entropy());
  bool ok = nf_make_folders(parent, error);
  if (ok) {
    ok = write_draft(parent, draft, data, size) && rename(draft, path) == 0;
    if (!ok) {
      nf_error_set(error, NF_EXIT_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
      unlink(draft);
    }
  }
  free(path);
  free(parent);
  free(draft);
  return ok;
}

bool nf_write_file(const char *folder, const char *name, const char *text, nf_error *error) {
  return nf_write_bytes(folder, name, text, strlen(text), error);
}

bool nf_is_stream(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

bool nf_write_path(const char *path, const char *text, nf_error *error) {
  struct stat info;
  if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode)) {
    const int fd = TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    const bool is_written = fd >= 0 && write_all(fd, text, strlen(text));
    return (fd >= 0 && close(fd) == 0 && is_written) ||
           nf_bad_input(error, "cannot write %s: %s", path, strerror(errno));
  }
  char *folder = nf_folder_of(path);
  const bool ok = nf_write_file(folder, nf_base_name(path), text, error);
  free(folder);
  return ok;
}

bool nf_copy_file(const char *from, const char *folder, const char *name, nf_error *error) {
  size_t size;
  char *data = nf_read_file(from, SIZE_MAX, &size, error);
  bool ok = data && nf_write_bytes(folder, name, data, size, error);
  free(data);
  return ok;
}

bool nf_make_folders(const char *path, nf_error *error) {
  if (nf_is_folder(path))
    return true;
  char *parent = nf_folder_of(path);
  bool ok = strcmp(parent, path) == 0 || nf_make_folders(parent, error);
  free(parent);
  if (ok && mkdir(path, 0777) != 0) {
    int cause = errno;
    return nf_is_folder(path) ||
           nf_bad_input(error, "cannot make the folder %s: %s", path, strerror(cause));
  }
  return ok;
}

char *nf_make_unique_folder(const char *prefix, nf_error *error) {
  char *path = nf_sprintf("%sXXXXXX", prefix);
  if (mkdtemp(path))
    return path;
  nf_error_set(error, NF_EXIT_BAD_INPUT, "cannot make a folder %s...: %s", prefix, strerror(errno));
  free(path);
  return NULL;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
  (void)info, (void)type, (void)walk;
  remove(path);
  return 0;
}

void nf_remove_tree(const char *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

bool nf_list_folder(const char *path, nf_words *names, nf_error *error) {
  DIR *folder = opendir(path);
  if (!folder)
    return nf_bad_input(error, "%s: %s", path, strerror(errno));
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (entry->d_name[0] != '.')
      nf_words_add(names, "%s", entry->d_name);
  closedir(folder);
  nf_words_sort(names);
  return true;
}

char *nf_own_path(const char *name) {
  static char *_Atomic program; // kept, since an upgrade may replace the file during a long run
  if (!program)
    program = realpath("/proc/self/exe", NULL);
  char *folder = nf_folder_of(program ? program : "."), *prefix = nf_folder_of(folder);
  char *path = nf_ends_with(folder, "/lib/nanfuzz") ? nf_sprintf("%s/%s", folder, name)
                                                    : nf_sprintf("%s/lib/nanfuzz/%s", prefix, name);
  free(folder);
  free(prefix);
  return path;
}

void nf_add_own_path(nf_words *command, const char *prefix, const char *name) {
  char *path = nf_own_path(name);
  nf_words_add(command, "%s%s", prefix, path);
  free(path);
}
