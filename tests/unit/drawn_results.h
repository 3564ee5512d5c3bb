// Random contracts, and results that stand in for a target's, for tests that compare two judges.
#ifndef DRAWN_RESULTS_H
#define DRAWN_RESULTS_H

#include "reference/random.h"
#include "reference/work.h"

// Mostly 0.
static inline int draw_seldom(nf_rng *rng, int count) {
  return nf_one_in(rng, 3) ? (int)nf_below(rng, count) : 0;
}

nf_contract draw_contract(nf_rng *rng);
// Writes each output's result. Number `stray` is about the edge of what is allowed.
void draw_results(nf_work *w, int64_t stray, nf_rng *rng, nf_result *results);

#endif
