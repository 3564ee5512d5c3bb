// The part of a fuzzing process that runs recipes (generated cases) and reports what fails. The
// libFuzzer and AFL++ engines in fuzz/ are thin programs around it.
#ifndef NF_ENGINE_H
#define NF_ENGINE_H

#include "harness/execute/series.h"
#include "harness/search/reuse.h"
#include "harness/search/runner_pace.h"
#include "harness/search/shared_state.h"
#include "harness/search/thresholds.h"

typedef struct {
  nf_shared_state *shared;
  int number;
  nf_job *job;
  nf_trial trial;
  nf_series_run series;
  nf_hit hit; // its recipes are the last few that ran
  nf_outcome outcome;
  double seconds;   // the duration of the last case
  double slowest;   // seconds in the target, for the slowest case that returned
  double rate;      // seconds for a unit of weight, in the last large case
  bool was_avoided; // the last case was skipped, and has no outcome
  bool has_crashed; // some case has crashed or hung
  nf_reuse reuse;
  nf_thresholds thresholds;
  nf_runner_pace runner_pace;
  bool seeks_tall_grid; // so a large call is expected to end at once
} nf_engine;

// Uses the descriptors in shared_state.h. False if it cannot start; the job's error says why.
bool nf_engine_open(nf_engine *engine, int job);
// Runs the recipe in `data`, and marks what it reached in the coverage map, which must be clear. It
// may then run a few cases of its own. False once the engine should end.
bool nf_engine_run(nf_engine *engine, const uint8_t *data, size_t size, uint8_t map[NF_MAP_BYTES]);

#endif
