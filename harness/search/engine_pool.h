// The processes that fuzz one target: its engines, and on a GPU the worker that they share.
#ifndef NF_ENGINE_POOL_H
#define NF_ENGINE_POOL_H

#include "harness/search/plan.h"
#include "harness/search/shared_state.h"

typedef struct {
  const nf_plan *plan;
  nf_shared_state *shared;
  int shared_fd, hits[2], log;
  nf_worker workers[NF_MAX_GPUS][2]; // for each GPU and side
  pid_t engines[NF_MAX_CHANNELS];    // 0 once it has ended
  int starts, mishaps;               // of engines, over all turns
  struct {
    int count;
    int64_t cases;
  } kills[NF_MAX_CHANNELS]; // of a job's engines, since it reached that many cases
} nf_engine_pool;

// Makes the shared state, which lasts until nf_engine_pool_free. Call that either way.
bool nf_engine_pool_open(nf_engine_pool *engine_pool, const nf_setup *setup, const nf_plan *plan,
                         nf_error *error);
// Returns once every engine has its target loaded, and is waiting for `paused` to be cleared.
bool nf_engine_pool_start(nf_engine_pool *engine_pool, nf_error *error);
// Replaces processes that were killed. False if an engine has given up. Sets how many are at work.
bool nf_engine_pool_check(nf_engine_pool *engine_pool, int *running, nf_error *error);
// Whether a call that was overdue at `time` has still not been reported on.
bool nf_engine_pool_has_suspect(const nf_engine_pool *engine_pool, double time);
nf_campaign_result nf_engine_pool_result(const nf_engine_pool *engine_pool);
void nf_engine_pool_stop(nf_engine_pool *engine_pool);
void nf_engine_pool_free(nf_engine_pool *engine_pool);

#endif
