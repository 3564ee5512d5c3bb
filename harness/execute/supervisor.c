// The supervisor: starts workers, times their calls, and answers the calls that they die in. It
// never touches the target or the GPU, so it is safe to fork.
#include "harness/base/process.h"
#include "harness/base/util.h"
#include "harness/execute/crash_site.h"
#include "harness/execute/measure.h"
#include "harness/execute/worker.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 10, LOG_BYTES = 1 << 16, END_BYTES = 400, MOST_KILLS = 20 };

typedef struct {
  uint32_t call, heartbeat;
  int ticks;     // counted, not read off a clock, so that a suspended machine is no hang
  int all_ticks; // of the call; `ticks` starts again with each heartbeat
} stopwatch;

static bool in_flight(const nf_mailbox *mailbox) {
  return mailbox->begun != mailbox->answered.count;
}

static double time_limit(const nf_worker_memory *memory, const nf_mailbox *mailbox) {
  const nf_request *request = &mailbox->request;
  double for_size = (double)nf_view_count(&request->spec.view) * 1e-6;
  const int calls = request->timed_calls ? 2 * request->timed_calls + 3 : 1;
  return calls * ((request->timeout > 0 ? request->timeout : memory->setup.timeout) +
                  for_size * (double)nf_max(request->series_calls, 1));
}

static bool is_overdue(const nf_worker_memory *memory, nf_mailbox *mailbox, stopwatch *watch) {
  if (!mailbox->in_target || mailbox->begun != watch->call)
    *watch = (stopwatch){mailbox->begun, mailbox->heartbeat};
  const bool has_progressed = mailbox->heartbeat != watch->heartbeat;
  const double most = mailbox->request.most_seconds;
  // Only time with progress counts, so that compiling a kernel does not.
  watch->all_ticks += has_progressed ? (int)nf_min(watch->ticks, 1000 / TICK_MS / 4) : 0;
  watch->ticks = has_progressed ? 1 : watch->ticks + 1;
  watch->heartbeat = mailbox->heartbeat;
  mailbox->is_too_slow = most > 0 && watch->all_ticks * TICK_MS > 1000 * most;
  return mailbox->is_too_slow || (watch->ticks - 1) * TICK_MS > 1000 * time_limit(memory, mailbox);
}

// A worker that has grown by gigabytes is replaced, so that a leak cannot exhaust the machine.
static bool uses_too_much_memory(const nf_worker_memory *memory, pid_t worker, int64_t *at_start) {
  const int64_t bytes = memory->state == NF_WORKER_READY ? nf_rss_bytes(worker) : 0;
  *at_start = *at_start ? *at_start : bytes;
  return bytes - *at_start > ((int64_t)2 << 30) + 8 * memory->setup.max_bytes;
}

// Returns the worker's wait status. `overdue` is the channel that it was killed for, or -1.
static int watch_worker(nf_worker_memory *memory, pid_t worker, const sigset_t *child,
                        int *overdue) {
  stopwatch watches[NF_MAX_CHANNELS] = {0};
  int status = 0, loading_ticks = 0;
  int64_t ticks = 0, bytes_at_start = 0;
  *overdue = -1;
  while (waitpid(worker, &status, WNOHANG) == 0) {
    if (sigtimedwait(child, NULL, &(struct timespec){0, TICK_MS * 1000000L}) > 0)
      continue;
    for (int i = 0; i < memory->channels && *overdue < 0; i++)
      if (is_overdue(memory, &memory->mailboxes[i], &watches[i]))
        *overdue = i;
    loading_ticks += memory->state == NF_WORKER_STARTING;
    if (loading_ticks * TICK_MS > 1000 * NF_LOAD_SECONDS) {
      nf_error_set(&memory->error, NF_EXIT_CANNOT_TEST, "the target did not load within %d s",
                   NF_LOAD_SECONDS);
      memory->state = NF_WORKER_BROKEN;
    }
    if (*overdue >= 0 || memory->state == NF_WORKER_BROKEN ||
        (ticks++ % 16 == 0 && uses_too_much_memory(memory, worker, &bytes_at_start)))
      kill(worker, SIGKILL);
    if (lseek(STDERR_FILENO, 0, SEEK_END) > LOG_BYTES && ftruncate(STDERR_FILENO, 0) != 0)
      kill(worker, SIGKILL); // its output would fill the memory
  }
  return status;
}

// How the worker ended, and both ends of what it printed; or a report of the cause, from its start.
static char *describe_death(nf_worker_memory *memory, int status) {
  char *how = nf_describe_exit(status), *log = nf_log_read(STDERR_FILENO, (size_t)16 * LOG_BYTES);
  const char *tail = strstr(log, "ERROR: ");
  if (!tail)
    tail = strstr(log, "========= Invalid");
  if (!tail)
    tail = strstr(log, "symbol lookup error");
  if (!tail)
    tail = strstr(log, "terminate called");
  // The cause may come before a long backtrace, or after a long log.
  const bool is_cut = !tail && strlen(log) > 2 * END_BYTES;
  char *text = nf_sprintf("the process %s%s%s%.*s%s%s", how, nf_take_crash_site(memory),
                          *log ? "; it printed:\n" : "", is_cut ? END_BYTES : 0, log,
                          is_cut ? "\n...\n" : "",
                          tail     ? tail
                          : is_cut ? log + strlen(log) - END_BYTES
                                   : log);
  free(how);
  free(log);
  return text;
}

// The loader ends a process that calls a function that was not linked. That is not a crash.
static void explain_death(const char *description, bool is_suspect, nf_reply *reply) {
  static const char lack[] = "undefined symbol: ";
  const char *lookup = strstr(description, "symbol lookup error"),
             *name = lookup ? strstr(lookup, lack) : NULL;
  reply->ending = name ? NF_ENDED_MISUSED : is_suspect ? NF_ENDED_CRASH : NF_ENDED_LOST;
  if (name)
    snprintf(reply->message, NF_MESSAGE_BYTES,
             "it calls %s, which is not linked; --ldflags can add what it needs",
             name + strlen(lack));
  else
    nf_copy_text(reply->message, NF_MESSAGE_BYTES, description);
}

static void explain_hang(const nf_worker_memory *memory, nf_mailbox *mailbox) {
  nf_reply *reply = &mailbox->reply;
  reply->ending = mailbox->is_too_slow        ? NF_ENDED_TOO_SLOW
                  : mailbox->waits_for_others ? NF_ENDED_UNMODELLED
                                              : NF_ENDED_HANG;
  if (reply->ending == NF_ENDED_UNMODELLED)
    nf_copy_text(reply->message, NF_MESSAGE_BYTES,
                 "a block polls memory and does not end, so it may wait for a later block");
  else
    snprintf(reply->message, NF_MESSAGE_BYTES, "no return within %.3g s",
             time_limit(memory, mailbox));
}

// Answers the calls of a dead worker. Only a call that was inside the target can be to blame; if
// there is one, the others stay open for the next worker.
static void answer_for_worker(nf_worker_memory *memory, int status, int overdue) {
  const bool is_blameless = nf_was_killed(status) && overdue < 0;
  int suspects = 0;
  for (int i = 0; i < memory->channels && !is_blameless; i++)
    suspects += memory->mailboxes[i].in_target != 0;
  char *text = describe_death(memory, status);
  for (int i = 0; i < memory->channels; i++) {
    nf_mailbox *mailbox = &memory->mailboxes[i];
    if (i == overdue && in_flight(mailbox)) {
      explain_hang(memory, mailbox);
    } else if (suspects && (!mailbox->in_target || overdue >= 0)) {
      mailbox->begun = mailbox->answered.count;
    } else if (in_flight(mailbox) && !(suspects && mailbox->has_replied)) {
      explain_death(text, suspects, &mailbox->reply);
    }
    mailbox->in_target = mailbox->waits_for_others = mailbox->has_replied = false;
    if (in_flight(mailbox)) {
      mailbox->reply.was_concurrent = suspects > 1;
      nf_signal_set(&mailbox->answered, mailbox->begun);
    }
  }
  free(text);
}

static uint32_t calls_begun(const nf_worker_memory *memory) {
  uint32_t calls = 0;
  for (int i = 0; i < memory->channels; i++)
    calls += memory->mailboxes[i].begun;
  return calls;
}

// Runs in the forked process. A launcher may run the worker as a child of its own, so the worker
// also gets a pipe, `lifeline`, and exits when the supervisor's end of it closes.
static _Noreturn void become_worker(nf_worker_memory *memory, pid_t supervisor, int lifeline) {
  if (!nf_die_with(supervisor))
    _exit(1);
  const nf_worker_setup *setup = &memory->setup;
  const char *launcher =
      *setup->stages && !*setup->launcher ? setup->judge_launcher : setup->launcher;
  if (!*launcher)
    nf_worker_run(memory, &nf_native_backend);
  nf_words argv = {0};
  nf_words_split(&argv, launcher, &memory->error);
  nf_words_add(&argv, "work");
  dup2(lifeline, NF_LIFELINE_FD);
  fcntl(NF_LIFELINE_FD, F_SETFD, 0);
  fcntl(NF_FIRST_FD, F_SETFD, 0);
  execvp(argv.items[0], argv.items);
  perror(argv.items[0]);
  _exit(1);
}

void nf_supervisor_run(nf_worker_memory *memory) {
  sigset_t child, before;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child, &before);
  backtrace(&(void *){0}, 1); // loads the unwinder, which a signal handler could not
  answer_for_worker(memory, W_EXITCODE(0, SIGKILL), -1); // there may have been a supervisor before
  // If workers keep dying before they begin a call, the supervisor gives up.
  for (int idle_deaths = 0; memory->state != NF_WORKER_BROKEN;) {
    const uint32_t begun = calls_begun(memory);
    int lifeline[2] = {-1, -1};
    memory->state = NF_WORKER_STARTING;
    const bool is_ready = ftruncate(STDERR_FILENO, 0) == 0 && pipe2(lifeline, O_CLOEXEC) == 0;
    const pid_t supervisor = getpid(), worker = is_ready ? fork() : -1;
    if (worker == 0) {
      sigprocmask(SIG_SETMASK, &before, NULL);
      become_worker(memory, supervisor, lifeline[0]);
    }
    int overdue = -1, status = worker > 0 ? watch_worker(memory, worker, &child, &overdue) : 0;
    close(lifeline[0]);
    close(lifeline[1]);
    idle_deaths = begun == calls_begun(memory) ? idle_deaths + 1 : 0;
    if ((memory->state == NF_WORKER_STARTING && !nf_was_killed(status)) ||
        idle_deaths > MOST_KILLS) {
      char *text =
          worker > 0 ? describe_death(memory, status) : nf_strdup("no process could be started");
      nf_error_set(&memory->error, NF_EXIT_CANNOT_TEST, "while the target was loading, %s", text);
      free(text);
      memory->state = NF_WORKER_BROKEN;
    }
    answer_for_worker(memory, status, overdue);
  }
}
