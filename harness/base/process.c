#include "harness/base/process.h"

#include "harness/base/files.h"
#include "harness/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static _Atomic double interrupted_at, deadline;
static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};

static void note_interrupt(int signal_number) {
  (void)signal_number;
  if (interrupted_at == 0)
    interrupted_at = nf_now();
}

void nf_catch_interrupts(void) {
  struct sigaction action = {.sa_handler = note_interrupt}, before;
  for (int i = 0; i < NF_COUNT(interrupts); i++)
    if (sigaction(interrupts[i], &action, &before) == 0 && interrupts[i] == SIGHUP &&
        before.sa_handler == SIG_IGN)
      sigaction(SIGHUP, &before, NULL); // under nohup
}

bool nf_interrupted(void) { return interrupted_at > 0; }

void nf_set_deadline(double time) { deadline = time; }

bool nf_must_stop(void) {
  return (interrupted_at > 0 && nf_now() > interrupted_at + 0.6) ||
         (deadline > 0 && nf_now() > deadline);
}

bool nf_die_with(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return getppid() == parent;
}

// Returns only if the program could not be started.
static void exec_child(char **argv, char **settings, pid_t parent, int log, const int *fds,
                       int fd_count) {
  if (!nf_die_with(parent))
    return;
  // Only the parent handles an interrupt, even one that is sent to every process of a job.
  sigset_t blocked;
  sigemptyset(&blocked);
  for (int i = 0; i < NF_COUNT(interrupts); i++)
    sigaddset(&blocked, interrupts[i]);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  setpgid(0, 0);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  int moved[NF_MAX_FDS]; // copied first, since one may have the number that another needs
  for (int i = 0; i < fd_count; i++)
    moved[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, NF_FIRST_FD + NF_MAX_FDS);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  for (int i = 0; i < fd_count; i++)
    dup2(moved[i], NF_FIRST_FD + i);
  for (; settings && *settings; settings++)
    putenv(*settings);
  execvp(argv[0], argv);
}

static pid_t spawn(const nf_words *argv, char **settings, int log, const int *fds, int fd_count,
                   nf_error *error) {
  prctl(PR_SET_CHILD_SUBREAPER, 1); // so that nf_kill can wait for grandchildren too
  int report[2], cause = 0;
  pid_t parent = getpid(), pid = -1;
  if (pipe2(report, O_CLOEXEC) != 0) {
    cause = errno;
  } else {
    pid = fork();
    if (pid == 0) {
      int out = fcntl(report[1], F_DUPFD_CLOEXEC, NF_FIRST_FD + NF_MAX_FDS);
      exec_child(argv->items, settings, parent, log, fds, fd_count);
      cause = errno;
      _exit(write(out, &cause, sizeof cause) < 0 ? 126 : 127);
    }
    cause = pid < 0 ? errno : 0;
    close(report[1]);
    if (pid > 0 && TEMP_FAILURE_RETRY(read(report[0], &cause, sizeof cause)) > 0)
      nf_kill(pid);
    close(report[0]);
  }
  if (!cause)
    return pid;
  nf_error_set(error, NF_EXIT_CANNOT_TEST, "cannot start %s: %s", argv->items[0], strerror(cause));
  return -1;
}

pid_t nf_spawn(const nf_words *argv, int log, const int *fds, int fd_count, nf_error *error) {
  return spawn(argv, NULL, log, fds, fd_count, error);
}

void nf_kill(pid_t pid) {
  kill(-pid, SIGKILL);
  kill(pid, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
  while (TEMP_FAILURE_RETRY(waitpid(-pid, NULL, 0)) > 0)
    continue;
}

bool nf_has_ended(pid_t pid, int *wait_status) {
  siginfo_t info = {0};
  waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT);
  *wait_status =
      info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : W_EXITCODE(0, info.si_status);
  return info.si_pid != 0;
}

bool nf_was_killed(int wait_status) {
  return WIFSIGNALED(wait_status) &&
         (WTERMSIG(wait_status) == SIGKILL || WTERMSIG(wait_status) == SIGTERM);
}

char *nf_describe_exit(int wait_status) {
  if (!WIFSIGNALED(wait_status))
    return nf_sprintf("exited with status %d", WEXITSTATUS(wait_status));
  int number = WTERMSIG(wait_status);
  return nf_sprintf("was killed by signal %d (%s)", number, strsignal(number));
}

int nf_log_open(nf_error *error) {
  int log = memfd_create("nanfuzz-log", MFD_CLOEXEC);
  if (log < 0)
    nf_error_set(error, NF_EXIT_CANNOT_TEST, "cannot make a log in memory: %s", strerror(errno));
  else
    fcntl(log, F_SETFL, O_APPEND);
  return log;
}

char *nf_log_read(int log, size_t limit) {
  size_t size = (size_t)nf_min(nf_max(lseek(log, 0, SEEK_END), 0), (int64_t)limit);
  char *text = nf_alloc(size + 1);
  ssize_t got = pread(log, text, size, 0);
  while (got > 0 && text[got - 1] == '\n')
    text[--got] = '\0';
  return text;
}

static bool run(const nf_words *argv, char **settings, int fd_count, nf_finished *finished,
                nf_error *error) {
  *finished = (nf_finished){0};
  int log = nf_log_open(error), answer = nf_log_open(error);
  pid_t pid = log < 0 || answer < 0
                  ? -1
                  : spawn(argv, settings, log, (int[]){answer, STDERR_FILENO}, fd_count, error);
  bool ok = pid > 0;
  while (ok && waitpid(pid, &finished->wait_status, 0) < 0) {
    if (errno != EINTR || nf_interrupted()) {
      nf_kill(pid);
      ok = nf_cannot_test(error, "interrupted");
    }
  }
  if (ok) {
    finished->output = nf_log_read(log, 1 << 20);
    finished->answer = nf_log_read(answer, 1 << 26);
  }
  close(log);
  close(answer);
  return ok;
}

bool nf_run(const nf_words *argv, nf_finished *finished, nf_error *error) {
  return run(argv, NULL, 1, finished, error);
}

bool nf_run_with(const nf_words *argv, const nf_words *settings, nf_finished *finished,
                 nf_error *error) {
  return run(argv, settings->items, 1, finished, error);
}

bool nf_run_with_progress(const nf_words *argv, nf_finished *finished, nf_error *error) {
  return run(argv, NULL, 2, finished, error);
}

void nf_finished_free(nf_finished *finished) {
  free(finished->output);
  free(finished->answer);
}

char *nf_find_program(const char *name) {
  for (const char *rest = getenv("PATH"); rest && *rest;) {
    int length = (int)strcspn(rest, ":");
    char *path = nf_sprintf("%.*s/%s", length, rest, name);
    if (nf_is_file(path) && access(path, X_OK) == 0)
      return path;
    free(path);
    rest += length + (rest[length] == ':');
  }
  return NULL;
}
