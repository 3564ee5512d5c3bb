#include "harness/search/engine_pool.h"

#include "harness/execute/series.h"
#include "harness/search/engine_commands.h"
#include "harness/search/queue.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FAILURES = 5, MOST_KILLS_IN_A_ROW = 20, OPENING_CASES = 1 << 14 };

static bool is_all_on_gpu(const nf_setup *setup) {
  bool is = setup->judge != NF_JUDGE_ON_BOTH && setup->worker.device != NF_CPU;
  for (nf_op op = 0; op < nf_op_count; op++)
    is &= !(setup->limits.ops & nf_bit(op)) || nf_device_takes(setup, op);
  return is;
}

static void set_up_shared_state(nf_shared_state *shared, const nf_setup *setup,
                                const nf_plan *plan) {
  shared->setup = *setup;
  shared->jobs = plan->jobs;
  shared->gpus = (int)nf_min(nf_max(setup->gpus.count, 1), plan->jobs);
  shared->feedback = plan->feedback;
  shared->seed = (uint32_t)plan->seed;
  // Launches are counted even if they do not guide the search. With no feedback, CUPTI is unused.
  shared->setup.worker.watches_launches = plan->feedback != 0;
  shared->cases = (plan->cases + plan->jobs - 1) / plan->jobs;
  for (int i = 0; i < plan->jobs; i++)
    shared->job[i].pace =
        (nf_pace){.row_weight = setup->on_runner ? NF_RUNNER_ROW_WEIGHT : NF_ROW_WEIGHT,
                  .takes_largest = i == 0,
                  .opening = nf_judges_on_device(setup) && setup->judge == NF_JUDGE_WHERE_IT_RUNS
                                 ? OPENING_CASES / plan->jobs
                                 : 0,
                  .wants_large_cases = is_all_on_gpu(setup) && !plan->cases};
}

// Between turns the state is mapped alone, with no descriptor; each turn copies it to a new file.
bool nf_engine_pool_open(nf_engine_pool *pool, const nf_setup *setup, const nf_plan *plan,
                         nf_error *error) {
  nf_shared_state *earlier = pool->shared;
  pool->plan = plan;
  pool->is_open = true;
  pool->hits[0] = pool->hits[1] = -1;
  pool->shared_fd = nf_create_shared(sizeof *earlier, error);
  pool->log = nf_log_open(error);
  nf_shared_state *shared = pool->shared_fd < 0 || pool->log < 0
                                ? NULL
                                : nf_map_shared(pool->shared_fd, 0, sizeof *shared, error);
  if (!shared)
    return false;
  pool->shared = shared;
  if (earlier) {
    memcpy(shared, earlier, sizeof *shared);
    munmap(earlier, sizeof *earlier);
  } else {
    set_up_shared_state(shared, setup, plan);
  }
  if (pipe2(pool->hits, O_CLOEXEC) != 0)
    return nf_cannot_test(error, "cannot make a pipe: %s", strerror(errno));
  fcntl(pool->hits[0], F_SETFL, O_NONBLOCK);
  fcntl(pool->hits[0], F_SETPIPE_SZ, 1 << 20); // so that engines need not wait for the minimizer
  return true;
}

static bool start_engine(nf_engine_pool *pool, int job, nf_error *error) {
  nf_words argv = {0};
  const nf_worker *workers = pool->workers[job % pool->shared->gpus];
  const int fds[] = {pool->shared_fd, pool->hits[1],
                     workers[0].supervisor ? workers[0].fd : pool->shared_fd,
                     workers[1].supervisor ? workers[1].fd : pool->shared_fd};
  pool->shared->job[job].is_ready = false;
  pool->shared->job[job].overdue_at = 0;
  pool->shared->job[job].queue_read = 0; // a new engine has no corpus
  if (nf_engine_command(&argv, pool->plan, job, pool->starts++ / pool->shared->jobs, error))
    pool->engines[job] = nf_spawn(&argv, pool->log, fds, NF_COUNT(fds), error);
  nf_words_free(&argv);
  return pool->engines[job] > 0;
}

static bool start_workers(nf_engine_pool *pool, nf_error *error) {
  const nf_shared_state *shared = pool->shared;
  const nf_setup *setup = &shared->setup;
  for (int gpu = 0; gpu < shared->gpus; gpu++) {
    for (int side = 0; side <= setup->is_diff; side++) {
      nf_worker_setup worker_setup = side ? setup->other : setup->worker;
      worker_setup.device = gpu ? setup->gpus.ordinals[gpu] : worker_setup.device;
      if (worker_setup.device != NF_CPU &&
          !nf_worker_start(&pool->workers[gpu][side], &worker_setup,
                           (shared->jobs + shared->gpus - 1) / shared->gpus, error))
        return false;
    }
  }
  return true;
}

bool nf_engine_pool_start(nf_engine_pool *pool, nf_error *error) {
  nf_shared_state *shared = pool->shared;
  for (int i = 0; i < nf_min(shared->queue.count, NF_COUNT(shared->queue.entries)); i++)
    if (shared->queue.entries[i].job >= 0)
      shared->queue.entries[i].job = NF_EARLIER;
  shared->paused = NF_MAX_CHANNELS; // until all are ready, and the clock starts
  bool ok = ftruncate(pool->log, 0) == 0 && start_workers(pool, error);
  for (int job = 0; ok && job < shared->jobs; job++)
    ok = start_engine(pool, job, error);
  for (int job = 0, running; ok && job < shared->jobs;) {
    ok = nf_engine_pool_check(pool, &running, error) &&
         (!nf_interrupted() || nf_cannot_test(error, "interrupted"));
    if (shared->job[job].is_ready)
      job++;
    else
      usleep(500);
  }
  return ok;
}

static bool is_always_killed(nf_engine_pool *pool, int job) {
  const int64_t cases = pool->shared->job[job].tally.cases;
  pool->kills[job].count = cases == pool->kills[job].cases ? pool->kills[job].count + 1 : 1;
  pool->kills[job].cases = cases;
  return pool->kills[job].count >= MOST_KILLS_IN_A_ROW;
}

// An engine that is killed or fails by itself is replaced, but not again and again.
static bool handle_end(nf_engine_pool *pool, int job, int status, nf_error *error) {
  if (pool->shared->job[job].error.status) {
    *error = pool->shared->job[job].error;
    return false;
  }
  if (pool->shared->job[job].is_done)
    return true;
  char *how = nf_describe_exit(status), *log = nf_log_read(pool->log, 1 << 20);
  nf_error_set(error, NF_EXIT_CANNOT_TEST,
               "nanfuzz's own engine %s, which is no fault of the target's%s%s", how,
               nf_was_killed(status) ? "" : ":\n",
               nf_was_killed(status) ? "" : log + nf_max((int64_t)strlen(log) - 4000, 0));
  free(how);
  free(log);
  if (!nf_was_killed(status) &&
      (!pool->shared->job[job].is_ready || ++pool->failures > MOST_FAILURES))
    return false;
  if (nf_was_killed(status) && is_always_killed(pool, job))
    return nf_cannot_test(error,
                          "nanfuzz's own engine was killed %d times without finishing a case; "
                          "if memory is short, lower --jobs or --max-bytes",
                          MOST_KILLS_IN_A_ROW);
  pool->plan->say(error->text, pool->plan->context);
  pool->starts += pool->shared->jobs;
  return start_engine(pool, job, error);
}

bool nf_engine_pool_check(nf_engine_pool *pool, int *running, nf_error *error) {
  int status;
  *running = 0;
  for (int job = 0; job < pool->shared->jobs; job++) {
    if (pool->engines[job] > 0 &&
        (nf_has_ended(pool->engines[job], &status) || pool->shared->job[job].is_done)) {
      nf_kill(pool->engines[job]);
      pool->engines[job] = 0;
      if (!handle_end(pool, job, status, error))
        return false;
    }
    *running += pool->engines[job] > 0;
  }
  for (int gpu = 0; gpu < pool->shared->gpus; gpu++)
    if (!nf_worker_check(&pool->workers[gpu][0], error) ||
        !nf_worker_check(&pool->workers[gpu][1], error))
      return false;
  return true;
}

bool nf_engine_pool_has_overdue_call(const nf_engine_pool *pool, double time) {
  for (int job = 0; job < pool->shared->jobs; job++) {
    const double overdue_at = pool->shared->job[job].overdue_at;
    if (pool->engines[job] > 0 && overdue_at > 0 && overdue_at < time)
      return true;
  }
  return false;
}

nf_campaign_result nf_engine_pool_result(const nf_engine_pool *pool) {
  nf_campaign_result result = {0};
  const nf_shared_state *shared = pool->shared;
  if (!shared)
    return result;
  for (int job = 0; job < shared->jobs; job++) {
    nf_tally_add(&result.tally, &shared->job[job].tally);
    result.thresholds = (int)nf_max(result.thresholds, shared->job[job].pace.threshold_count);
    result.imported += shared->job[job].imported;
    result.reused += shared->job[job].reused;
    result.avoided += shared->job[job].avoided;
  }
  result.is_of_search = true;
  result.launch_shapes = shared->launch_count;
  result.discoveries = shared->queue.discoveries;
  return result;
}

void nf_engine_pool_stop(nf_engine_pool *pool) {
  // Signal all before waiting for any: a process with a GPU or gigabytes takes a while to exit.
  for (int job = 0; job < NF_MAX_CHANNELS; job++)
    if (pool->engines[job] > 0)
      kill(-pool->engines[job], SIGKILL);
  for (int gpu = 0; gpu < NF_MAX_GPUS; gpu++)
    for (int side = 0; side < 2; side++)
      if (pool->workers[gpu][side].supervisor > 0)
        kill(-pool->workers[gpu][side].supervisor, SIGKILL);
  for (int job = 0; job < NF_MAX_CHANNELS; job++) {
    if (pool->engines[job] > 0)
      nf_kill(pool->engines[job]);
    pool->engines[job] = 0;
  }
  for (int gpu = 0; gpu < NF_MAX_GPUS; gpu++)
    for (int side = 0; side < 2; side++)
      nf_worker_stop(&pool->workers[gpu][side]);
}

void nf_engine_pool_close(nf_engine_pool *pool) {
  nf_engine_pool_stop(pool);
  const int fds[] = {pool->shared_fd, pool->hits[0], pool->hits[1], pool->log};
  for (int i = 0; pool->is_open && i < NF_COUNT(fds); i++)
    close(fds[i]);
  pool->is_open = false;
}

void nf_engine_pool_free(nf_engine_pool *pool) {
  if (pool->shared)
    munmap(pool->shared, sizeof *pool->shared);
}
