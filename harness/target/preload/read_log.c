// libnanfuzz-reads.so: preloaded into compilers and workers, it appends to the file that
// NANFUZZ_READS names a line for each file that they look for. See ../reads.h.
#undef _FORTIFY_SOURCE // it would define open itself
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static char log_path[PATH_MAX];

// System calls are made directly, since the functions for them are those below.
static void note(int folder, const char *path) {
  const int kept = errno;
  struct stat info;
  char line[PATH_MAX + 64];
  if (*log_path && path && *path && (folder == AT_FDCWD || *path == '/')) {
    const int exists = syscall(SYS_newfstatat, AT_FDCWD, path, &info, 0) == 0;
    const int length = snprintf(
        line, sizeof line, "%lld.%lld.%ld %s\n", exists ? (long long)info.st_size : -1,
        exists ? (long long)info.st_mtim.tv_sec : 0, exists ? info.st_mtim.tv_nsec : 0, path);
    const long log = (!exists || S_ISREG(info.st_mode)) && length < (int)sizeof line
                         ? syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CLOEXEC)
                         : -1;
    if (log >= 0) {
      syscall(SYS_write, log, line, length);
      syscall(SYS_close, log);
    }
  }
  errno = kept;
}

static int note_library(struct dl_phdr_info *info, size_t size, void *is_first) {
  static unsigned long long loaded;
  (void)size;
  if (*(int *)is_first && info->dlpi_adds == loaded)
    return 1;
  *(int *)is_first = 0;
  loaded = info->dlpi_adds;
  note(AT_FDCWD, *info->dlpi_name == '/' ? info->dlpi_name : NULL);
  return 0;
}

// The loader opens libraries by itself, so a worker calls this after each call.
void nanfuzz_note_libraries(void) { dl_iterate_phdr(note_library, &(int){1}); }

__attribute__((constructor)) static void start(void) {
  char program[PATH_MAX] = "";
  const char *named = getenv("NANFUZZ_READS");
  snprintf(log_path, sizeof log_path, "%s", named ? named : "");
  if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
    note(AT_FDCWD, program);
  nanfuzz_note_libraries();
}

// Each is defined under another name in C, since the headers declare some and rename others.
#define WRAP(type, name, parameters, arguments, before)                                            \
  type wrapped_##name parameters __asm__(#name);                                                   \
  type wrapped_##name parameters {                                                                 \
    static __typeof__(wrapped_##name) *real;                                                       \
    if (!real)                                                                                     \
      real = dlsym(RTLD_NEXT, #name);                                                              \
    before;                                                                                        \
    return real arguments;                                                                         \
  }

#define OPENS(folder)                                                                              \
  va_list rest;                                                                                    \
  va_start(rest, flags);                                                                           \
  const int mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, int) : 0;                          \
  va_end(rest);                                                                                    \
  note(folder, (flags & O_ACCMODE) == O_RDONLY ? path : NULL)

// NOLINTBEGIN(bugprone-macro-parentheses): they are lists and names
#define WRAP_BOTH(end)                                                                             \
  WRAP(int, open##end, (const char *path, int flags, ...), (path, flags, mode), OPENS(AT_FDCWD))   \
  WRAP(int, openat##end, (int at, const char *path, int flags, ...), (at, path, flags, mode),      \
       OPENS(at))                                                                                  \
  WRAP(int, __open##end##_2, (const char *path, int flags), (path, flags), note(AT_FDCWD, path))   \
  WRAP(FILE *, fopen##end, (const char *path, const char *mode), (path, mode),                     \
       note(AT_FDCWD, *mode == 'r' ? path : NULL))                                                 \
  WRAP(int, stat##end, (const char *path, void *info), (path, info), note(AT_FDCWD, path))         \
  WRAP(int, fstatat##end, (int at, const char *path, void *info, int flags),                       \
       (at, path, info, flags), note(at, path))                                                    \
  WRAP(int, __xstat##end, (int version, const char *path, void *info), (version, path, info),      \
       note(AT_FDCWD, path))
// NOLINTEND(bugprone-macro-parentheses)

WRAP_BOTH()
WRAP_BOTH(64)
WRAP(int, access, (const char *path, int mode), (path, mode), note(AT_FDCWD, path))
