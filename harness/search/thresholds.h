// When a shape launches something new, finds by bisection the least length and the least row
// count that do so. Each step is a case like any other, which the engine runs and judges.
//
// The same search finds a length at which the grid gains a block, whatever a block's share is.
// That block is all but empty there, so some cases follow at that length and just past it.
#ifndef NF_THRESHOLDS_H
#define NF_THRESHOLDS_H

#include "harness/case/mutate.h"
#include "harness/execute/protocol.h"

typedef struct {
  nf_recipe recipe; // the case at the upper bound
  bool in_rows, by_grid;
  int cases_left;    // further cases to run at the threshold that was found
  bool is_started;   // `launches` is known
  uint32_t launches; // at the upper bound
  int64_t below;     // the highest step of the range known to launch differently, or -1
} nf_bisection;

typedef struct {
  int count;
  nf_bisection open[32];
} nf_thresholds;

void nf_thresholds_begin(nf_thresholds *search, const nf_recipe *recipe, const nf_limits *limits);
// Does nothing while many searches are open.
void nf_thresholds_begin_by_grid(nf_thresholds *search, const nf_recipe *recipe,
                                 const nf_limits *limits);
// The next step that fits the time budget, or NULL. Run `probe`, then report what it launched.
nf_bisection *nf_thresholds_next(nf_thresholds *search, const nf_limits *limits,
                                 const nf_pace *pace, nf_rng *rng, nf_recipe *probe);
void nf_thresholds_report(nf_thresholds *search, nf_bisection *b, const nf_recipe *probe,
                          const nf_reply *reply, const nf_limits *limits, nf_pace *pace);

#endif
