// When a shape launches something new, finds by bisection the least length and the least row
// count that do so. Each step is a case like any other, which the engine runs and judges.
#ifndef NF_THRESHOLDS_H
#define NF_THRESHOLDS_H

#include "harness/generate/mutate.h"

typedef struct {
  nf_recipe recipe; // at the upper bound
  bool in_rows;
  bool is_started;   // `launches` is known
  uint32_t launches; // at the upper bound
  int64_t below;     // steps up the range at which it is known to differ, or -1
} nf_bisection;

typedef struct {
  int count;
  nf_bisection open[32];
} nf_thresholds;

void nf_thresholds_begin(nf_thresholds *search, const nf_recipe *recipe, const nf_limits *limits);
// The next step that the pace affords, or NULL. Run `probe`, then report what it launched.
nf_bisection *nf_thresholds_next(nf_thresholds *search, const nf_limits *limits,
                                 const nf_pace *pace, nf_recipe *probe);
void nf_thresholds_report(nf_thresholds *search, nf_bisection *b, const nf_recipe *probe,
                          uint32_t launches, const nf_limits *limits, nf_pace *pace);

#endif
