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

bool nf_fails_in_every_order(const nf_case *given, nf_trial *trial, uint32_t schedules) {
  nf_case c = *given; // it shares the values
  nf_outcome *outcome = nf_alloc(sizeof *outcome);
  nf_error *ignored = nf_alloc(sizeof *ignored);
  const bool skips_races = trial->skips_races;
  uint32_t *schedule = &c.calls[c.before].spec.schedule;
  bool fails = true;
  trial->skips_races = true;
  c.repeat = 1;
  for (uint32_t k = 0; fails && k < schedules; k++) {
    *schedule = nf_on_device(k % 256 + (k / 256 << 16), nf_device_in(*schedule));
    fails = nf_trial_run_case(trial, &c, outcome, ignored) &&
            outcome->failure_count > outcome->notices.count;
  }
  trial->skips_races = skips_races;
  free(outcome);
  free(ignored);
  return fails;
}

void nf_witness_try_schedules(nf_witness *w, nf_trial *trial) {
  enum { MOST_SCHEDULES = 512, MOST_WORK = 1 << 23 };
  const int64_t affordable = MOST_WORK / nf_max(nf_view_count(&nf_case_input(&w->c)->spec.view), 1);
  w->never_passes =
      w->is_racy &&
      nf_fails_in_every_order(
          &w->c, trial, (uint32_t)nf_max(nf_min(affordable, MOST_SCHEDULES), NF_FEW_SCHEDULES));
}
