// The conformance suite: what each test's slices hold. docs/ci.md describes the groups.
//
// Users keep these names and results. Any change to what a test holds needs a new version.
#ifndef NF_SUITE_H
#define NF_SUITE_H

#include "harness/case/limits.h"

enum { NF_SUITE_VERSION = 1 };

typedef struct {
  char name[48]; // GROUP/OP/DTYPE
  int group;
  nf_op op;
  nf_dtype dtype;
  bool is_quick;
} nf_test;

// Slices of one shape. Plain rows may be split over several calls.
typedef struct {
  int number;
  nf_view view;
  int64_t drawn; // the length of the slices that these stretch, or 0
} nf_batch;

// Some of these have no name: their op has no such dtype, or no parameters.
int nf_suite_size(void);
nf_test nf_suite_test(int which, bool is_quick);
// False once there are no more.
bool nf_test_batch(const nf_test *test, int number, nf_batch *batch);
// The same, but plain rows get a length that the limits allow, if one will do. Batches go on past
// the test's own, for the lengths of a list.
bool nf_test_batch_within(const nf_test *test, int number, const nf_limits *limits,
                          nf_batch *batch);
// The call for up to `rows` of a batch's slices, which must be all unless they are plain rows.
// Returns how many it has.
int64_t nf_batch_call(const nf_test *test, const nf_batch *batch, int64_t rows,
                      const nf_limits *limits, nf_spec *spec);
// Writes its x and its extras, with the slices from `first` on. Past the batch's last, they begin
// again.
void nf_batch_paint(const nf_test *test, const nf_batch *batch, int64_t first, const nf_spec *spec,
                    void *const *inputs);

#endif
