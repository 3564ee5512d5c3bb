// Fuzzes one target: starts the engines, and turns their hits into findings while they go on.
#ifndef NF_CAMPAIGN_H
#define NF_CAMPAIGN_H

#include "harness/findings/finding.h"
#include "harness/trial/tally.h"

typedef enum { NF_LIBFUZZER, NF_AFL } nf_engine_kind;

typedef struct {
  double seconds; // 0 for no limit
  int64_t cases;  // likewise
  uint64_t seed;
  int jobs;
  unsigned engines;  // a bit for each nf_engine_kind; the jobs take turns
  unsigned feedback; // NF_FEEDBACK_*
  bool stop_on_first;
  bool loads_queue;
  const char *work; // a temporary folder
  // Called a few times a second, with all that has been tested so far.
  void (*progress)(const nf_tally *tally, void *context);
  // Called once, for the first failure: minimizing it may take a while.
  void (*first_hit)(nf_kind kind, double seconds, void *context);
  void *context;
} nf_plan;

typedef struct {
  nf_tally tally;
  int unexamined; // hits still waiting when the time ran out, each like one that was examined
  int launch_shapes, thresholds;
  int64_t imported, reused; // as in nf_job
  double seconds;           // for which the engines ran
} nf_campaign_result;

// False if the target could not be tested to the end; the result holds what was done.
bool nf_campaign_run(const nf_testee *target, const nf_plan *plan, nf_findings *findings,
                     nf_campaign_result *result, nf_error *error);

#endif
