// An engine's side of a campaign: runs recipes, and reports what fails. The fuzzing engines are
// thin programs around this.
#ifndef NF_ENGINE_H
#define NF_ENGINE_H

#include "harness/campaign/board.h"

// The feedback map: the target's edges, then features of the case.
enum { NF_FEATURE_BYTES = 1024, NF_MAP_BYTES = NF_EDGE_BYTES + NF_FEATURE_BYTES };

typedef struct {
  nf_board *board;
  nf_job *job;
  nf_trial trial;
  nf_hit hit; // its recipes are the last few that ran
  nf_outcome outcome;
} nf_engine;

// Uses the descriptors of board.h. False if it cannot start; the job's error says why.
bool nf_engine_open(nf_engine *engine, int job);
// False once the engine should end.
bool nf_engine_run(nf_engine *engine, const uint8_t *data, size_t size, uint8_t map[NF_MAP_BYTES]);

#endif
