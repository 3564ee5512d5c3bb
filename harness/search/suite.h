// The conformance suite: what each test's slices hold. docs/ci.md describes the groups.
//
// Users keep these names and results. Any change to what a test holds needs a new version.
#ifndef NF_SUITE_H
#define NF_SUITE_H

#include "harness/case/limits.h"
#include "harness/case/pattern.h"

enum { NF_SUITE_VERSION = 1 };

typedef enum { NF_FULL, NF_QUICK, NF_EXHAUSTIVE } nf_level;
extern const char *const nf_level_names[]; // and then NULL

typedef struct {
  char name[48]; // GROUP/OP/DTYPE
  int group;
  nf_op op;
  nf_dtype dtype;
  nf_level level;
} nf_test;

// Slices of one shape. Plain rows may be split over several calls.
typedef struct {
  int number;
  nf_view view;
  int64_t drawn; // the length of the slices that these stretch, or 0
} nf_batch;

// Some of these have no name: their op has no such dtype or no parameters, or they are of another
// level.
int nf_suite_size(void);
nf_test nf_suite_test(int which, nf_level level);
nf_placing nf_test_placing(const nf_test *test);
// Whether it is nothing without a NaN.
bool nf_test_needs_nan(const nf_test *test);
// False once there are no more. At the exhaustive level, the batches are a sweep's.
bool nf_test_batch(const nf_test *test, int number, nf_batch *batch);
// The same, but plain rows get a length that the limits allow, if one will do. Batches go on past
// the test's own, for the lengths of a list.
bool nf_test_batch_within(const nf_test *test, int number, const nf_limits *limits,
                          nf_batch *batch);
// The call for up to `rows` of a batch's slices, which must be all unless they are plain rows.
// Returns how many it has.
int64_t nf_batch_call(const nf_test *test, const nf_batch *batch, int64_t rows,
                      const nf_limits *limits, nf_spec *spec);
// That call's inputs, with the slices from `first` on. False if they are not a pattern.
bool nf_batch_pattern(const nf_test *test, const nf_batch *batch, int64_t first,
                      const nf_spec *spec, nf_pattern *pattern);
// Writes its x and its extras, with the slices from `first` on. Past the batch's last, they begin
// again.
void nf_batch_generate(const nf_test *test, const nf_batch *batch, int64_t first,
                       const nf_spec *spec, void *const *inputs);

#endif
