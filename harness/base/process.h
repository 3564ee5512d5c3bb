// Child processes. None outlives its parent, and none writes to the user's terminal.
#ifndef NF_PROCESS_H
#define NF_PROCESS_H

#include "harness/base/text.h"

#include <sys/types.h>

// A child receives its extra descriptors in order, starting at NF_FIRST_FD.
enum { NF_FIRST_FD = 3, NF_MAX_FDS = 4 };

// Starts a child whose stdout and stderr go to `log`. Returns -1 on failure.
pid_t nf_spawn(const nf_words *argv, int log, const int *fds, int fd_count, nf_error *error);
// Called in a new child, so that it is killed when `parent` ends. False if `parent` has ended.
bool nf_die_with(pid_t parent);
// Kills a child and all that it started, and waits for them.
void nf_kill(pid_t pid);
// Whether a child has ended. It is not reaped, so that its process group can still be killed.
bool nf_has_ended(pid_t pid, int *wait_status);
// Whether a child died of SIGKILL or SIGTERM, which come from the user or the out-of-memory killer.
bool nf_was_killed(int wait_status);
// "was killed by signal 11 (Segmentation fault)" or "exited with status 1", from a wait status.
char *nf_describe_exit(int wait_status);

// Opens an anonymous, append-only file in memory. Returns -1 on failure.
int nf_log_open(nf_error *error);
// Reads at most `limit` bytes from the start of the log.
char *nf_log_read(int log, size_t limit);

typedef struct {
  int wait_status;
  char *output; // stdout and stderr
  char *answer; // what it wrote to NF_FIRST_FD
} nf_finished;

// Runs a program to its end. False only if it could not be started or was interrupted.
bool nf_run(const nf_words *argv, nf_finished *finished, nf_error *error);
// The same, but it can tell the user of its progress: the descriptor after that one is our stderr.
bool nf_run_with_progress(const nf_words *argv, nf_finished *finished, nf_error *error);
// As nf_run, with some variables set: each setting is NAME=VALUE.
bool nf_run_with(const nf_words *argv, const nf_words *settings, nf_finished *finished,
                 nf_error *error);
void nf_finished_free(nf_finished *finished);

// The full path of a program on PATH, or NULL.
char *nf_find_program(const char *name);

// After this, SIGINT, SIGTERM and SIGHUP only make nf_interrupted() true.
void nf_catch_interrupts(void);
bool nf_interrupted(void);
// True from 0.6 s after an interrupt. Calls go on until then, so that a large failure can shrink.
bool nf_must_stop(void);
// nf_must_stop() is also true past this time on nf_now()'s clock; 0 for none.
void nf_set_deadline(double time);

#endif
