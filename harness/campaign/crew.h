// The processes that fuzz one target: its engines, and on a GPU the host that they share.
#ifndef NF_CREW_H
#define NF_CREW_H

#include "harness/campaign/board.h"
#include "harness/campaign/campaign.h"

typedef struct {
  nf_board *board;
  int board_fd, hits, log;
  nf_host host;
  pid_t engines[NF_MAX_LANES]; // 0 once it has ended
} nf_crew;

// Returns once every engine has its target loaded. Call nf_crew_free either way. `queue` is a
// folder of recipes to start from, or NULL.
bool nf_crew_start(nf_crew *crew, const nf_subject *subject, const nf_plan *plan, const char *queue,
                   nf_error *error);
// False if an engine has given up or died. Sets how many are still at work.
bool nf_crew_check(nf_crew *crew, int *running, nf_error *error);
nf_tally nf_crew_tally(const nf_crew *crew);
nf_campaign_result nf_crew_result(const nf_crew *crew);
void nf_crew_stop(nf_crew *crew);
void nf_crew_free(nf_crew *crew);

#endif
