// Compiles a kernel when it is first launched.
#include "../internal.h"
#include "device.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): only with _GNU_SOURCE

char nf_ptx_runner_folder[4096];

static int memory_file(void) { return (int)syscall(SYS_memfd_create, "kernel", 1 /* CLOEXEC */); }

static bool run_script(int source, int library) {
  char script[sizeof nf_ptx_runner_folder + 32];
  snprintf(script, sizeof script, "%s/compile-kernel", nf_ptx_runner_folder);
  char *argv[] = {"env", "-u", "LD_PRELOAD", "bash", script, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, library, STDOUT_FILENO);
  pid_t child, ended = 0;
  int status = posix_spawnp(&child, *argv, &actions, NULL, argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  while (!status && (ended == 0 || (ended < 0 && errno == EINTR))) {
    poll(NULL, 0, 2);
    if (nf_hooks.progress) // it is no hang
      nf_hooks.progress(false);
    ended = waitpid(child, &status, WNOHANG);
  }
  return !status;
}

// The library's file stays open, since its name is its number.
void nf_ptx_compile_kernel(const nf_ptx_unit *unit, nf_ptx_kernel *kernel) {
  const int source = memory_file(), library = memory_file();
  const size_t size = strlen(kernel->source);
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/%d", library);
  void *loaded =
      pwrite(source, kernel->source, size, 0) == (ssize_t)size && run_script(source, library)
          ? dlopen(path, RTLD_NOW)
          : NULL;
  close(source);
  if (!loaded)
    nf_runner_unmodelled("a kernel whose translation the C compiler does not build");
  ((void (*)(const void *, nf_ptx_kernel *))dlsym(loaded, "nf_link"))(unit->scope, kernel);
}
