#include "harness/base/work_folder.h"

#include "harness/base/files.h"

#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char stem[] = "nanfuzz-temporary-";

static void remove_abandoned(const char *folder) {
  glob_t found = {0};
  char *pattern = nf_sprintf("%s/%s??????", folder, stem);
  glob(pattern, 0, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    struct stat info;
    const int fd = open(found.gl_pathv[i], O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
      continue;
    // The age is checked too, since a lock may be invisible in a TMPDIR that machines share.
    if (fstat(fd, &info) == 0 && info.st_uid == getuid() &&
        time(NULL) - info.st_mtime > 7 * 86400 && flock(fd, LOCK_EX | LOCK_NB) == 0)
      nf_remove_tree(found.gl_pathv[i]);
    close(fd);
  }
  globfree(&found);
  free(pattern);
}

// Starts a shell that removes the folder once a pipe that only this process holds is closed.
static void remove_at_exit(char *folder) {
  char *argv[] = {"sh", "-c",
                  "cd /; (read -r _ <&3; [ ! -e \"$0\" ] || { sleep 1; rm -rf \"$0\"; }) &", folder,
                  NULL};
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  int ends[2];
  pid_t shell;
  if (pipe2(ends, O_CLOEXEC) != 0)
    return;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], 3);
  for (int fd = 0; fd < 3; fd++)
    posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  if (posix_spawn(&shell, "/bin/sh", &actions, &attributes, argv, environ) == 0)
    waitpid(shell, NULL, 0);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  close(ends[0]);
}

char *nf_make_work_folder(nf_error *error) {
  const char *temporary = getenv("TMPDIR");
  char *folder = nf_absolute(temporary && *temporary ? temporary : "/tmp");
  char *prefix = nf_sprintf("%s/%s", folder, stem);
  remove_abandoned(folder);
  char *work = nf_make_unique_folder(prefix, error);
  const int held = work ? open(work, O_DIRECTORY | O_CLOEXEC) : -1;
  if (held >= 0) {
    flock(held, LOCK_EX | LOCK_NB);
    remove_at_exit(work);
  }
  free(folder);
  free(prefix);
  return work;
}
