// The parts of `conform --level exhaustive`: resuming, the time left, and the coverage.
#ifndef NF_EXHAUSTIVE_H
#define NF_EXHAUSTIVE_H

#include "harness/cli/invocation.h"

typedef struct {
  nf_invocation *run;
  const nf_target_desc *target;
  nf_ledger ledger;
  double cost;          // of all the calls to be made, as nf_sweep_cost counts it
  double start, saved;  // on nf_now()'s clock
  double samples[2][2]; // the time and the cost at two moments, for the recent rate
  bool has_estimated;
} nf_exhaustive;

// Opens each test run's sweep. Call nf_exhaustive_close even if this fails.
bool nf_exhaustive_open(nf_exhaustive *e, nf_invocation *run, const nf_target_desc *target,
                        nf_test_run *test_runs, int count, nf_error *error);
// Updates the status line, and saves the progress now and then. Call it often.
bool nf_exhaustive_show(nf_exhaustive *e, nf_suite_progress progress, nf_error *error);
// Saves the progress. Call it once the suite run has ended, even with an error.
bool nf_exhaustive_finish(nf_exhaustive *e, nf_error *error);
// Prints the coverage, and adds it to the run's JSON.
void nf_exhaustive_report(const nf_exhaustive *e);
void nf_exhaustive_close(nf_exhaustive *e);

#endif
