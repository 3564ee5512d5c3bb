#include "harness/campaign/crew.h"

#include "harness/campaign/commands.h"
#include "harness/campaign/queue.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_up_board(nf_board *board, const nf_subject *subject, const nf_plan *plan) {
  board->subject = *subject;
  board->shares_host = subject->setup.device != NF_CPU;
  board->jobs = plan->jobs;
  board->feedback = plan->feedback;
  // They are counted even where they do not guide; with no feedback at all, CUPTI is left alone.
  board->subject.setup.watches_launches = plan->feedback != 0;
  board->cases = (plan->cases + plan->jobs - 1) / plan->jobs;
  for (int i = 0; i < plan->jobs; i++) {
    board->job[i].pace =
        (nf_pace){.row_weight = subject->on_runner ? NF_RUNNER_ROW_WEIGHT : NF_ROW_WEIGHT,
                  .takes_largest = i == 0};
  }
}

static pid_t start_engine(const nf_crew *crew, const nf_plan *plan, int job, int hits,
                          nf_error *error) {
  nf_words argv = {0};
  const int fds[] = {crew->board_fd, hits, crew->host.fd};
  pid_t pid = -1;
  if (nf_engine_command(&argv, plan, job, error))
    pid = nf_spawn(&argv, crew->log, fds, crew->board->shares_host ? 3 : 2, error);
  nf_words_free(&argv);
  return pid;
}

static bool wait_until_ready(nf_crew *crew, nf_error *error) {
  for (int job = 0, running; job < crew->board->jobs;) {
    if (!nf_crew_check(crew, &running, error))
      return false;
    if (nf_interrupted())
      return nf_cannot_test(error, "interrupted");
    if (crew->board->job[job].is_ready)
      job++;
    else
      usleep(500);
  }
  return true;
}

bool nf_crew_start(nf_crew *crew, const nf_subject *subject, const nf_plan *plan, const char *queue,
                   nf_error *error) {
  *crew = (nf_crew){
      .board_fd = nf_create_shared(sizeof(nf_board), error), .hits = -1, .log = nf_log_open(error)};
  if (crew->board_fd < 0 || crew->log < 0 ||
      !(crew->board = nf_map_shared(crew->board_fd, 0, sizeof(nf_board), error)))
    return false;
  set_up_board(crew->board, subject, plan);
  if (queue)
    nf_queue_load(&crew->board->queue, queue);
  if (crew->board->shares_host &&
      !nf_host_start(&crew->host, &crew->board->subject.setup, plan->jobs, error))
    return false;
  int hits[2];
  if (pipe2(hits, O_CLOEXEC) != 0)
    return nf_cannot_test(error, "cannot make a pipe: %s", strerror(errno));
  crew->hits = hits[0];
  fcntl(crew->hits, F_SETFL, O_NONBLOCK);
  fcntl(crew->hits, F_SETPIPE_SZ, 1 << 20); // so that engines need not wait for a minimization
  crew->board->paused = NF_MAX_LANES;       // until all are ready, and the clock starts
  bool ok = true;
  for (int job = 0; ok && job < plan->jobs; job++) {
    crew->engines[job] = start_engine(crew, plan, job, hits[1], error);
    ok = crew->engines[job] > 0;
  }
  close(hits[1]);
  return ok && wait_until_ready(crew, error);
}

static bool explain_end(const nf_crew *crew, int job, int status, nf_error *error) {
  if (crew->board->job[job].error.status) {
    *error = crew->board->job[job].error;
    return false;
  }
  if (crew->board->job[job].is_done)
    return true;
  char *how = nf_describe_exit(status), *log = nf_log_read(crew->log, 1 << 20);
  nf_error_set(error, NF_EXIT_CANNOT_TEST,
               "nanfuzz's own engine %s, which is no fault of the target's:\n%s", how,
               log + nf_max((int64_t)strlen(log) - 4000, 0));
  free(how);
  free(log);
  return false;
}

// Leaves the process to be reaped, so that its group can still be killed.
static bool has_ended(pid_t pid, int *status) {
  siginfo_t info = {0};
  waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT);
  *status =
      info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : W_EXITCODE(0, info.si_status);
  return info.si_pid != 0;
}

bool nf_crew_check(nf_crew *crew, int *running, nf_error *error) {
  int status;
  *running = 0;
  for (int job = 0; job < crew->board->jobs; job++) {
    if (crew->engines[job] > 0 &&
        (has_ended(crew->engines[job], &status) || crew->board->job[job].is_done)) {
      nf_kill(crew->engines[job]);
      crew->engines[job] = 0;
      if (!explain_end(crew, job, status, error))
        return false;
    }
    *running += crew->engines[job] > 0;
  }
  // A keeper that cannot load the target exits by itself, and the engines then say why.
  if (crew->host.keeper && has_ended(crew->host.keeper, &status) && WIFSIGNALED(status))
    return nf_cannot_test(error, "the host process was ended from outside");
  return true;
}

nf_tally nf_crew_tally(const nf_crew *crew) {
  nf_tally tally = {0};
  for (int job = 0; crew->board && job < crew->board->jobs; job++)
    nf_tally_add(&tally, &crew->board->job[job].tally);
  return tally;
}

nf_campaign_result nf_crew_result(const nf_crew *crew) {
  nf_campaign_result result = {nf_crew_tally(crew)};
  const nf_board *board = crew->board;
  for (int job = 0; board && job < board->jobs; job++) {
    result.thresholds = (int)nf_max(result.thresholds, board->job[job].pace.threshold_count);
    result.imported += board->job[job].imported;
    result.reused += board->job[job].reused;
  }
  for (size_t i = 0; board && i < sizeof board->launch_shapes; i++)
    result.launch_shapes += board->launch_shapes[i];
  return result;
}

void nf_crew_stop(nf_crew *crew) {
  for (int job = 0; job < NF_MAX_LANES; job++) {
    if (crew->engines[job] > 0)
      nf_kill(crew->engines[job]);
    crew->engines[job] = 0;
  }
  nf_host_stop(&crew->host);
}

void nf_crew_free(nf_crew *crew) {
  nf_crew_stop(crew);
  if (crew->board)
    munmap(crew->board, sizeof *crew->board);
  close(crew->board_fd);
  close(crew->hits);
  close(crew->log);
}
