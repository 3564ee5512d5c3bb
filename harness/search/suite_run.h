// Runs tests of the suite on a target, in several threads, and keeps what failed.
#ifndef NF_SUITE_RUN_H
#define NF_SUITE_RUN_H

#include "harness/execute/tally.h"
#include "harness/search/sweep.h"

// A failure, and enough to make its call again.
typedef struct {
  nf_batch batch;
  int64_t first; // slice of the batch
  nf_spec spec;
  nf_failure failure;
  bool had_company;
  char message[512];
} nf_slip;

typedef struct {
  nf_test test;
  nf_tally tally;
  nf_slip *slips; // the caller's to free; none explains another
  int slip_count;
  bool is_done;
  nf_sweep sweep; // at the exhaustive level
} nf_paper;

// Whether `later` is most likely `earlier` again: of its form, and about as long.
bool nf_slip_explains(const nf_slip *earlier, const nf_slip *later);
nf_case nf_slip_case(const nf_test *test, const nf_slip *slip, const nf_limits *limits);

typedef struct {
  int done, count; // tests
  int64_t judged;
  double cost; // of the calls so far, as a sweep counts it
} nf_sitting_course;

// Called a few times a second. False, with the error set, ends the sitting.
typedef bool nf_sitting_progress(nf_sitting_course course, void *context, nf_error *error);
// Fills in each paper for its test. One ends after a few crashes, unless those may be known. False
// if the target cannot be tested.
bool nf_sit(const nf_subject *subject, nf_paper *papers, int count, int jobs, bool may_be_known,
            nf_sitting_progress *progress, void *context, nf_error *error);

#endif
