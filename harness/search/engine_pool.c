#include "harness/search/engine_pool.h"

#include "harness/execute/series.h"
#include "harness/search/engine_commands.h"
#include "harness/search/queue.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_MISHAPS = 5, MOST_KILLS_IN_A_ROW = 20, OPENING_CASES = 1 << 14 };

static bool is_all_on_gpu(const nf_subject *subject) {
  bool is = !subject->judges_all_twice && subject->setup.device != NF_CPU;
  for (nf_op op = 0; op < nf_op_count; op++)
    is &= !(subject->limits.ops & nf_bit(op)) || nf_device_takes(subject, op);
  return is;
}

static void set_up_board(nf_board *board, const nf_subject *subject, const nf_plan *plan) {
  board->subject = *subject;
  board->jobs = plan->jobs;
  board->gpus = (int)nf_min(nf_max(subject->gpus.count, 1), plan->jobs);
  board->feedback = plan->feedback;
  // They are counted even where they do not guide; with no feedback at all, CUPTI is left alone.
  board->subject.setup.watches_launches = plan->feedback != 0;
  board->cases = (plan->cases + plan->jobs - 1) / plan->jobs;
  for (int i = 0; i < plan->jobs; i++)
    board->job[i].pace =
        (nf_pace){.row_weight = subject->on_runner ? NF_RUNNER_ROW_WEIGHT : NF_ROW_WEIGHT,
                  .takes_largest = i == 0,
                  .opening = nf_judges_on_device(subject) && subject->has_default_judge
                                 ? OPENING_CASES / plan->jobs
                                 : 0,
                  .wants_volume = is_all_on_gpu(subject) && !plan->cases};
}

bool nf_crew_open(nf_crew *crew, const nf_subject *subject, const nf_plan *plan, nf_error *error) {
  *crew = (nf_crew){plan, .board_fd = nf_create_shared(sizeof(nf_board), error), .hits = {-1, -1},
                    .log = nf_log_open(error)};
  if (crew->board_fd < 0 || crew->log < 0 ||
      !(crew->board = nf_map_shared(crew->board_fd, 0, sizeof(nf_board), error)))
    return false;
  set_up_board(crew->board, subject, plan);
  if (pipe2(crew->hits, O_CLOEXEC) != 0)
    return nf_cannot_test(error, "cannot make a pipe: %s", strerror(errno));
  fcntl(crew->hits[0], F_SETFL, O_NONBLOCK);
  fcntl(crew->hits[0], F_SETPIPE_SZ, 1 << 20); // so that engines need not wait for a minimization
  return true;
}

static bool start_engine(nf_crew *crew, int job, nf_error *error) {
  nf_words argv = {0};
  const nf_host *hosts = crew->hosts[job % crew->board->gpus];
  const int fds[] = {crew->board_fd, crew->hits[1], hosts[0].keeper ? hosts[0].fd : crew->board_fd,
                     hosts[1].keeper ? hosts[1].fd : crew->board_fd};
  crew->board->job[job].is_ready = false;
  crew->board->job[job].overdue_at = 0;
  crew->board->job[job].queue_read = 0; // a new engine has no corpus
  if (nf_engine_command(&argv, crew->plan, job, crew->starts++ / crew->board->jobs, error))
    crew->engines[job] = nf_spawn(&argv, crew->log, fds, NF_COUNT(fds), error);
  nf_words_free(&argv);
  return crew->engines[job] > 0;
}

static bool start_hosts(nf_crew *crew, nf_error *error) {
  const nf_board *board = crew->board;
  const nf_subject *subject = &board->subject;
  for (int gpu = 0; gpu < board->gpus; gpu++) {
    for (int side = 0; side <= subject->is_diff; side++) {
      nf_host_setup setup = side ? subject->other : subject->setup;
      setup.device = gpu ? subject->gpus.ordinals[gpu] : setup.device;
      if (setup.device != NF_CPU &&
          !nf_host_start(&crew->hosts[gpu][side], &setup,
                         (board->jobs + board->gpus - 1) / board->gpus, error))
        return false;
    }
  }
  return true;
}

bool nf_crew_start(nf_crew *crew, nf_error *error) {
  nf_board *board = crew->board;
  for (int i = 0; i < nf_min(board->queue.count, NF_COUNT(board->queue.entries)); i++)
    if (board->queue.entries[i].job >= 0)
      board->queue.entries[i].job = NF_EARLIER;
  board->paused = NF_MAX_LANES; // until all are ready, and the clock starts
  bool ok = ftruncate(crew->log, 0) == 0 && start_hosts(crew, error);
  for (int job = 0; ok && job < board->jobs; job++)
    ok = start_engine(crew, job, error);
  for (int job = 0, running; ok && job < board->jobs;) {
    ok = nf_crew_check(crew, &running, error) &&
         (!nf_interrupted() || nf_cannot_test(error, "interrupted"));
    if (board->job[job].is_ready)
      job++;
    else
      usleep(500);
  }
  return ok;
}

static bool is_always_killed(nf_crew *crew, int job) {
  const int64_t cases = crew->board->job[job].tally.cases;
  crew->kills[job].count = cases == crew->kills[job].cases ? crew->kills[job].count + 1 : 1;
  crew->kills[job].cases = cases;
  return crew->kills[job].count >= MOST_KILLS_IN_A_ROW;
}

// An engine that is killed or fails by itself is replaced, but not again and again.
static bool handle_end(nf_crew *crew, int job, int status, nf_error *error) {
  if (crew->board->job[job].error.status) {
    *error = crew->board->job[job].error;
    return false;
  }
  if (crew->board->job[job].is_done)
    return true;
  char *how = nf_describe_exit(status), *log = nf_log_read(crew->log, 1 << 20);
  nf_error_set(error, NF_EXIT_CANNOT_TEST,
               "nanfuzz's own engine %s, which is no fault of the target's%s%s", how,
               nf_was_killed(status) ? "" : ":\n",
               nf_was_killed(status) ? "" : log + nf_max((int64_t)strlen(log) - 4000, 0));
  free(how);
  free(log);
  if (!nf_was_killed(status) && (!crew->board->job[job].is_ready || ++crew->mishaps > MOST_MISHAPS))
    return false;
  if (nf_was_killed(status) && is_always_killed(crew, job))
    return nf_cannot_test(error,
                          "nanfuzz's own engine was killed %d times without finishing a case; "
                          "if memory is short, lower --jobs or --max-bytes",
                          MOST_KILLS_IN_A_ROW);
  crew->plan->say(error->text, crew->plan->context);
  crew->starts += crew->board->jobs;
  return start_engine(crew, job, error);
}

bool nf_crew_check(nf_crew *crew, int *running, nf_error *error) {
  int status;
  *running = 0;
  for (int job = 0; job < crew->board->jobs; job++) {
    if (crew->engines[job] > 0 &&
        (nf_has_ended(crew->engines[job], &status) || crew->board->job[job].is_done)) {
      nf_kill(crew->engines[job]);
      crew->engines[job] = 0;
      if (!handle_end(crew, job, status, error))
        return false;
    }
    *running += crew->engines[job] > 0;
  }
  for (int gpu = 0; gpu < crew->board->gpus; gpu++)
    if (!nf_host_tend(&crew->hosts[gpu][0], error) || !nf_host_tend(&crew->hosts[gpu][1], error))
      return false;
  return true;
}

bool nf_crew_has_suspect(const nf_crew *crew, double time) {
  for (int job = 0; job < crew->board->jobs; job++) {
    const double overdue_at = crew->board->job[job].overdue_at;
    if (crew->engines[job] > 0 && overdue_at > 0 && overdue_at < time)
      return true;
  }
  return false;
}

nf_campaign_result nf_crew_result(const nf_crew *crew) {
  nf_campaign_result result = {0};
  const nf_board *board = crew->board;
  if (!board)
    return result;
  for (int job = 0; job < board->jobs; job++) {
    nf_tally_add(&result.tally, &board->job[job].tally);
    result.thresholds = (int)nf_max(result.thresholds, board->job[job].pace.threshold_count);
    result.imported += board->job[job].imported;
    result.reused += board->job[job].reused;
    result.avoided += board->job[job].avoided;
  }
  result.is_of_search = true;
  result.launch_shapes = board->launch_count;
  result.discoveries = board->queue.discoveries;
  return result;
}

void nf_crew_stop(nf_crew *crew) {
  // All at once: a process with a GPU or gigabytes takes a while to go.
  for (int job = 0; job < NF_MAX_LANES; job++)
    if (crew->engines[job] > 0)
      kill(-crew->engines[job], SIGKILL);
  for (int gpu = 0; gpu < NF_MAX_GPUS; gpu++)
    for (int side = 0; side < 2; side++)
      if (crew->hosts[gpu][side].keeper > 0)
        kill(-crew->hosts[gpu][side].keeper, SIGKILL);
  for (int job = 0; job < NF_MAX_LANES; job++) {
    if (crew->engines[job] > 0)
      nf_kill(crew->engines[job]);
    crew->engines[job] = 0;
  }
  for (int gpu = 0; gpu < NF_MAX_GPUS; gpu++)
    for (int side = 0; side < 2; side++)
      nf_host_stop(&crew->hosts[gpu][side]);
}

void nf_crew_free(nf_crew *crew) {
  nf_crew_stop(crew);
  if (crew->board)
    munmap(crew->board, sizeof *crew->board);
  close(crew->board_fd);
  close(crew->hits[0]);
  close(crew->hits[1]);
  close(crew->log);
}
