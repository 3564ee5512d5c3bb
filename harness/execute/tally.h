// What was tested on one target, and what was not.
#ifndef NF_TALLY_H
#define NF_TALLY_H

#include "harness/execute/trial.h"

typedef struct {
  int64_t cases;
  int64_t judged, skipped;           // slices
  int64_t on_device, on_both;        // of those judged, as in nf_outcome
  double shares_judged, shares_open; // for arithmetic, of each call's outputs, added up
  // Of the calls with a slice judged.
  int64_t elements;
  nf_mask ops, dtypes;
  unsigned layouts;
  int64_t longest, most_rows;
  bool has_nan;
  uint8_t comparisons[NF_MOST_COMPARISONS]; // as in nf_reply
  struct {
    char reason[80];
    int64_t slices;
  } skips[14];
} nf_tally;

void nf_tally_count(nf_tally *tally, const nf_spec *spec, const nf_outcome *outcome);
void nf_tally_skip(nf_tally *tally, const char *reason, int64_t slices);
void nf_tally_add(nf_tally *tally, const nf_tally *more);

#endif
