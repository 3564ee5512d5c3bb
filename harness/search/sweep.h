// A test of the exhaustive level: its batches, and how far each has come.
#ifndef NF_SWEEP_H
#define NF_SWEEP_H

#include "harness/base/json.h"
#include "harness/search/suite.h"

#include <stdatomic.h>

typedef enum {
  NF_TO_DO,
  NF_FOR_OTHERS, // it is in another share
  NF_UNDER_WAY,
  NF_PASSED,
  NF_PASSED_BEFORE, // in an earlier run, or another share
  NF_FAILED,
  NF_LEFT_OUT, // the target or the contract would have none of it
} nf_batch_state;

// A batch is a length; or for pairs of values, a run of first values.
typedef struct {
  nf_range lengths;
  int count;
  _Atomic uint8_t *states; // nf_batch_state; the caller's to free
  const char *why_none;
  bool goes_on; // however many fail
  _Atomic int failures;
} nf_sweep;

// `asked` is --length, whose end is then the sweep's. False if that is too far.
bool nf_sweep_open(nf_sweep *sweep, const nf_test *test, const nf_limits *limits, nf_range asked,
                   nf_error *error);
nf_batch nf_sweep_batch(const nf_sweep *sweep, const nf_test *test, int number);
// The slices of the batches whose states are in a mask; and roughly what they cost.
int64_t nf_sweep_slices(const nf_sweep *sweep, const nf_test *test, unsigned states);
double nf_sweep_cost(const nf_sweep *sweep, const nf_test *test, unsigned states);
// {"of": "lengths", "passed": [[FIRST, LAST, STEP], ...], "failed", "left_out", "not_run"}
json_t *nf_sweep_coverage(const nf_sweep *sweep, const nf_test *test);

static inline double nf_cost_of_slices(int64_t rows, int64_t length) {
  return (double)rows * (double)(length + 16);
}

#endif
