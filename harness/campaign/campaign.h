// Fuzzes one target: starts the engines, and turns their hits into findings while they go on.
#ifndef NF_CAMPAIGN_H
#define NF_CAMPAIGN_H

#include "harness/findings/finding.h"
#include "harness/trial/tally.h"

typedef struct {
  double seconds; // 0 for no limit
  int64_t cases;  // likewise
  uint64_t seed;
  int jobs;
  bool stop_on_first;
  // Called a few times a second, with all that has been tested so far.
  void (*progress)(const nf_tally *tally, void *context);
  void *context;
} nf_plan;

typedef struct {
  nf_tally tally;
  int unexamined; // hits still waiting when the time ran out, each like one that was examined
} nf_campaign_result;

// False if the target could not be tested to the end; the result holds what was done.
bool nf_campaign_run(const nf_testee *target, const nf_plan *plan, nf_findings *findings,
                     nf_campaign_result *result, nf_error *error);

#endif
