// The processes that fuzz one target: its engines, and on a GPU the host that they share.
#ifndef NF_ENGINE_POOL_H
#define NF_ENGINE_POOL_H

#include "harness/search/plan.h"
#include "harness/search/shared_state.h"

typedef struct {
  const nf_plan *plan;
  nf_board *board;
  int board_fd, hits[2], log;
  nf_host hosts[NF_MAX_GPUS][2]; // for each GPU and side
  pid_t engines[NF_MAX_LANES];   // 0 once it has ended
  int starts, mishaps;           // of engines, over all turns
  struct {
    int count;
    int64_t cases;
  } kills[NF_MAX_LANES]; // of a job's engines, since it reached that many cases
} nf_crew;

// Makes the board, which lasts until nf_crew_free. Call that either way.
bool nf_crew_open(nf_crew *crew, const nf_subject *subject, const nf_plan *plan, nf_error *error);
// Returns once every engine has its target loaded, and is waiting for `paused` to be cleared.
bool nf_crew_start(nf_crew *crew, nf_error *error);
// Replaces processes that were killed. False if an engine has given up. Sets how many are at work.
bool nf_crew_check(nf_crew *crew, int *running, nf_error *error);
// Whether a call that was overdue at `time` has still not been reported on.
bool nf_crew_has_suspect(const nf_crew *crew, double time);
nf_campaign_result nf_crew_result(const nf_crew *crew);
void nf_crew_stop(nf_crew *crew);
void nf_crew_free(nf_crew *crew);

#endif
