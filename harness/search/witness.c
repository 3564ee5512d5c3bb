#include "harness/search/witness.h"

nf_witness *nf_witness_copy(const nf_witness *witness) {
  nf_witness *copy = memcpy(nf_alloc(sizeof *copy), witness, sizeof *copy);
  copy->c = nf_case_copy(&witness->c);
  return copy;
}

void nf_witness_free(nf_witness *witness) {
  if (witness)
    nf_case_free(&witness->c);
  free(witness);
}

void nf_witness_try_schedules(nf_witness *w, nf_trial *trial) {
  enum { MOST_SCHEDULES = 512, MOST_WORK = 1 << 23 };
  const int64_t tries = MOST_WORK / nf_max(nf_view_count(&nf_case_input(&w->c)->spec.view), 1);
  w->never_passes = w->is_racy && tries >= MOST_SCHEDULES;
  if (!w->never_passes)
    return;
  nf_case c = nf_case_copy(&w->c);
  nf_outcome *outcome = nf_alloc(sizeof *outcome);
  nf_error *ignored = nf_alloc(sizeof *ignored);
  const bool skips_races = trial->skips_races;
  trial->skips_races = true;
  c.repeat = 1;
  for (uint32_t k = 0; w->never_passes && k < MOST_SCHEDULES; k++) {
    c.calls[c.before].spec.schedule = k;
    w->never_passes = nf_trial_run_case(trial, &c, outcome, ignored) && outcome->failure_count;
  }
  trial->skips_races = skips_races;
  nf_case_free(&c);
  free(outcome);
  free(ignored);
}
