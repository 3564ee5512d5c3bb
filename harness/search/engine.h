// An engine's side of a campaign: runs recipes, and reports what fails. The fuzzing engines are
// thin programs around this.
#ifndef NF_ENGINE_H
#define NF_ENGINE_H

#include "harness/execute/series.h"
#include "harness/search/reuse.h"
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
  double seconds;   // that the last case took
  double slowest;   // of the cases that returned
  double rate;      // seconds for a unit of weight, in the last large case
  bool was_avoided; // the last case, which then has no outcome
  bool has_crashed; // or hung, in any case
  nf_reuse reuse;
  nf_thresholds thresholds;
} nf_engine;

// Uses the descriptors of shared state.h. False if it cannot start; the job's error says why.
bool nf_engine_open(nf_engine *engine, int job);
// Runs the recipe, and marks what it reached in the map, which must be clear. It may run a few
// cases of its own after that. False once the engine should end.
bool nf_engine_run(nf_engine *engine, const uint8_t *data, size_t size, uint8_t map[NF_MAP_BYTES]);

#endif
