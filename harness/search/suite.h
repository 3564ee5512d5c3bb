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

// A batch is slices of one shape. Contiguous rows may be split over several calls.
typedef struct {
  int number;
  nf_view view;
  int64_t drawn; // the original length of slices that were stretched to fit, or 0
} nf_batch;

// Tests are numbered below nf_suite_size(). One with an empty name does not exist: its op lacks the
// dtype or the parameters, or it belongs to another level.
int nf_suite_size(void);
nf_test nf_suite_test(int which, nf_level level);
nf_placing nf_test_placing(const nf_test *test);
// Whether the test is pointless if the contract allows no NaN.
bool nf_test_needs_nan(const nf_test *test);
// Gets a test's batch; false after the last. The exhaustive level uses nf_sweep_batch instead.
bool nf_test_batch(const nf_test *test, int number, nf_batch *batch);
// The same, but contiguous rows get a length that the limits allow, if there is a suitable one. If
// the limits list their lengths, further batches follow for those.
bool nf_test_batch_within(const nf_test *test, int number, const nf_limits *limits,
                          nf_batch *batch);
// Makes the call for up to `rows` of a batch's slices. Only contiguous rows can be split, so other
// batches give all of theirs. Returns how many slices the call has.
int64_t nf_batch_call(const nf_test *test, const nf_batch *batch, int64_t rows,
                      const nf_limits *limits, nf_spec *spec);
// The pattern of that call's inputs, from slice `first` on. False if no pattern describes them.
bool nf_batch_pattern(const nf_test *test, const nf_batch *batch, int64_t first,
                      const nf_spec *spec, nf_pattern *pattern);
// Writes that call's inputs, from slice `first` on. After the batch's last slice they wrap around.
void nf_batch_generate(const nf_test *test, const nf_batch *batch, int64_t first,
                       const nf_spec *spec, void *const *inputs);

#endif
