// What conform does at the exhaustive level alone: it resumes, estimates, and says what was
// covered.
#ifndef NF_EXHAUSTIVE_H
#define NF_EXHAUSTIVE_H

#include "harness/cli/invocation.h"

typedef struct {
  nf_invocation *run;
  const nf_target_desc *target;
  nf_ledger ledger;
  double cost;         // of all that this run has to do
  double start, saved; // on nf_now()'s clock
  double marks[2][2];  // the time and the cost at two moments, for the recent rate
  bool has_estimated;
} nf_exhaustive;

// Opens each test run's sweep. Close it either way.
bool nf_exhaustive_open(nf_exhaustive *e, nf_invocation *run, const nf_target_desc *target,
                        nf_test_run *test_runs, int count, nf_error *error);
// Call it often.
bool nf_exhaustive_show(nf_exhaustive *e, nf_suite_progress course, nf_error *error);
// Once the suite run has ended, however it did.
bool nf_exhaustive_settle(nf_exhaustive *e, nf_error *error);
// Prints the coverage, and adds it to the run's JSON.
void nf_exhaustive_report(const nf_exhaustive *e);
void nf_exhaustive_close(nf_exhaustive *e);

#endif
