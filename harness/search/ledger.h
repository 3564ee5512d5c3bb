// Records in the campaign folder which batches of a target's exhaustive tests have passed, for a
// run that resumes and for runs with other shares of the work. docs/formats.md has the format.
#ifndef NF_LEDGER_H
#define NF_LEDGER_H

#include "harness/search/suite_run.h"
#include "harness/target/description.h"

// One of `count` equal parts of the work, numbered from 0.
typedef struct {
  int which, count;
} nf_share;

typedef struct {
  char *folder; // named for a hash of the target's code, contract and limits
  nf_share share;
  nf_test_run *test_runs;
  int count;
  json_t *own;   // the tests of this share's file
  json_t *reads; // a stamp for each file that the target has read
  char *log;     // of the workers' reads, in the `work` folder
} nf_ledger;

// Marks the batches that belong to other shares, and those that have passed. A share that is
// complete starts over. Close the ledger even if this fails.
bool nf_ledger_open(nf_ledger *ledger, const nf_target_desc *target, nf_share share,
                    nf_test_run *test_runs, int count, const char *work, nf_error *error);
bool nf_ledger_save(nf_ledger *ledger, nf_error *error);
// Marks what other shares have passed by now.
void nf_ledger_read_others(nf_ledger *ledger);
void nf_ledger_close(nf_ledger *ledger);

#endif
