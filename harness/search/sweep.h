// A sweep is one test of the suite's exhaustive level: its batches, and the state of each.
#ifndef NF_SWEEP_H
#define NF_SWEEP_H

#include "harness/base/json.h"
#include "harness/search/suite.h"

#include <stdatomic.h>

typedef enum {
  NF_TO_DO,
  NF_FOR_OTHERS, // it is in another run's share of the work
  NF_RUNNING,
  NF_PASSED,
  NF_PASSED_BEFORE, // in an earlier run, or another share
  NF_FAILED,
  NF_BATCH_SKIPPED, // skipped, because the target or the contract excludes it
} nf_batch_state;

// A batch covers one length; or, in a test of all pairs of values, 256 values of the first element.
typedef struct {
  nf_range lengths;
  int count;
  _Atomic uint8_t *states; // nf_batch_state; the caller's to free
  const char *why_none;
  bool goes_on; // continue however many batches fail
  _Atomic int failures;
} nf_sweep;

// `asked` is the range of --length, whose end becomes the sweep's. False if that is too large.
bool nf_sweep_open(nf_sweep *sweep, const nf_test *test, const nf_limits *limits, nf_range asked,
                   nf_error *error);
nf_batch nf_sweep_batch(const nf_sweep *sweep, const nf_test *test, int number);
// The number of slices in the batches whose states are in the mask, and roughly what they cost.
int64_t nf_sweep_slices(const nf_sweep *sweep, const nf_test *test, unsigned states);
double nf_sweep_cost(const nf_sweep *sweep, const nf_test *test, unsigned states);
// {"of": "lengths", "passed": [[FIRST, LAST, STEP], ...], "failed", "left_out", "not_run"}
json_t *nf_sweep_coverage(const nf_sweep *sweep, const nf_test *test);

static inline double nf_cost_of_slices(int64_t rows, int64_t length) {
  return (double)rows * (double)(length + 16);
}

#endif
