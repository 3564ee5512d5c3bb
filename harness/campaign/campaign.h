// Fuzzes one target: starts the engines, and turns their hits into findings while they go on.
#ifndef NF_CAMPAIGN_H
#define NF_CAMPAIGN_H

#include "harness/findings/finding.h"
#include "harness/trial/tally.h"

typedef enum { NF_LIBFUZZER, NF_AFL } nf_engine_kind;

typedef struct {
  int64_t cases; // 0 for no limit
  uint64_t seed;
  int jobs;
  unsigned engines;  // a bit for each nf_engine_kind; the jobs take turns
  unsigned feedback; // NF_FEEDBACK_*
  bool stop_on_first;
  bool resumes;     // from the findings and the queue in the campaign folder
  const char *work; // a temporary folder
  // Called a few times a second. False, with the error set, ends the turn.
  bool (*progress)(void *context, nf_error *error);
  // A line for the user.
  void (*say)(const char *line, void *context);
  void *context;
} nf_plan;

typedef struct {
  nf_tally tally;
  int unexamined; // hits still waiting when the time ran out, each like one that was examined
  int launch_shapes, thresholds;
  int64_t imported, reused, avoided; // as in nf_job
  int discoveries;                   // recipes that reached something new
  double seconds;                    // for which the engines ran
} nf_campaign_result;

// It lasts over several turns, and has processes only during one.
typedef struct nf_campaign nf_campaign;

nf_campaign *nf_campaign_open(const nf_testee *target, const nf_plan *plan, nf_findings *findings);
// Searches for `seconds`, or with 0 until the plan's cases are done; and examines what it found for
// up to `grace` more. Sets *used to all of that; loading the target is apart. False if the target
// cannot be tested.
bool nf_campaign_turn(nf_campaign *campaign, double seconds, double grace, double *used,
                      nf_error *error);
// All that it has done so far.
nf_campaign_result nf_campaign_so_far(const nf_campaign *campaign);
void nf_campaign_close(nf_campaign *campaign);

#endif
