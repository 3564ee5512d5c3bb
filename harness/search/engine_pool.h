// The processes that fuzz one target: its engines, and on a GPU the worker that they share.
#ifndef NF_ENGINE_POOL_H
#define NF_ENGINE_POOL_H

#include "harness/search/plan.h"
#include "harness/search/shared_state.h"

typedef struct {
  const nf_plan *plan;
  nf_shared_state *shared;
  int shared_fd, hits[2], log;
  nf_worker workers[NF_MAX_GPUS][2]; // for each GPU, and each target of a diff
  pid_t engines[NF_MAX_CHANNELS];    // 0 once the engine has ended
  int starts, failures;              // of engines, since the pool was opened
  struct {
    int count;
    int64_t cases;
  } kills[NF_MAX_CHANNELS]; // of a job's engines, since it reached that many cases
  bool is_open;
} nf_engine_pool;

// Creates the shared state. Call nf_engine_pool_free even if this fails.
bool nf_engine_pool_open(nf_engine_pool *pool, const nf_setup *setup, const nf_plan *plan,
                         nf_error *error);
// Returns once every engine has its target loaded, and is waiting for `paused` to be cleared.
bool nf_engine_pool_start(nf_engine_pool *pool, nf_error *error);
// Replaces killed processes, and counts the running engines. False if an engine has given up.
bool nf_engine_pool_check(nf_engine_pool *pool, int *running, nf_error *error);
// Whether a call that was overdue at `time` is still running, and so may be a hang.
bool nf_engine_pool_has_overdue_call(const nf_engine_pool *pool, double time);
nf_campaign_result nf_engine_pool_result(const nf_engine_pool *pool);
void nf_engine_pool_stop(nf_engine_pool *pool);
// Also gives up its descriptors, until it is opened for the next turn.
void nf_engine_pool_close(nf_engine_pool *pool);
void nf_engine_pool_free(nf_engine_pool *pool);

#endif
