// Runs tests of the suite on a target, in several threads, and keeps what failed.
#ifndef NF_SUITE_RUN_H
#define NF_SUITE_RUN_H

#include "harness/execute/tally.h"
#include "harness/search/sweep.h"

// A failure, and enough to make its call again.
typedef struct {
  nf_batch batch;
  int64_t first; // the call's first slice within the batch
  nf_spec spec;
  nf_failure failure;
  bool was_concurrent;
  char message[512];
} nf_failed_call;

typedef struct {
  nf_test test;
  nf_tally tally;
  nf_failed_call *failed_calls; // the caller's to free; none explains another
  int failed_call_count;
  bool is_done;
  nf_sweep sweep; // at the exhaustive level
} nf_test_run;

// Whether `later` is most likely the same fault: a failure of the same form, layout and rough size.
bool nf_failed_call_explains(const nf_failed_call *earlier, const nf_failed_call *later);
nf_case nf_failed_call_case(const nf_test *test, const nf_failed_call *failed_call,
                            const nf_limits *limits);

typedef struct {
  int done, count; // tests
  int64_t judged;
  double cost; // of the calls so far, by nf_cost_of_slices
} nf_suite_progress;

// Called a few times a second. Returning false, with the error set, ends the run.
typedef bool nf_suite_callback(nf_suite_progress progress, void *context, nf_error *error);
// Runs each test and fills in its results. A test ends after a few crashes, unless `may_be_known`
// says that they may be accepted findings. False if the target cannot be tested.
bool nf_suite_run(const nf_setup *setup, nf_test_run *test_runs, int count, int jobs,
                  bool may_be_known, nf_suite_callback *on_progress, void *context,
                  nf_error *error);

#endif
