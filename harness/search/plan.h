// How a target is to be fuzzed, and what came of it.
#ifndef NF_PLAN_H
#define NF_PLAN_H

#include "harness/base/text.h"
#include "harness/execute/tally.h"

typedef enum { NF_LIBFUZZER, NF_AFL } nf_engine_kind;

typedef struct {
  int64_t cases; // 0 for no limit
  uint64_t seed;
  int jobs;
  unsigned engines;  // a bit for each nf_engine_kind; with both, the jobs alternate
  unsigned feedback; // NF_FEEDBACK_*
  bool stop_on_first;
  bool resumes;     // from the findings and the queue in the campaign folder
  const char *work; // a temporary folder
  // Called a few times a second. Returning false, with the error set, stops the fuzzing.
  bool (*progress)(void *context, nf_error *error);
  // Shows a line to the user.
  void (*say)(const char *line, void *context);
  void *context;
} nf_plan;

typedef struct {
  nf_tally tally;
  int unexamined; // failures left when time ran out, each like one that was examined
  bool is_of_search;
  int launch_shapes, thresholds;
  int64_t imported, reused, avoided; // as in nf_job
  int discoveries;                   // recipes that reached something new
  double seconds;                    // for which the engines ran
} nf_campaign_result;

#endif
