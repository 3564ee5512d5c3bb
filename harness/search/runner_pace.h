// On the CPU runner a matrix product may take minutes, where a reduction of as many elements takes
// a second. So a call with named sizes that is larger than some before it has a time limit, and is
// not made if it would pass that as a matrix product.
#ifndef NF_RUNNER_PACE_H
#define NF_RUNNER_PACE_H

#include "harness/execute/protocol.h"

typedef struct {
  double least_elements;  // of a call so far
  double least_pace;      // seconds for each of a call's elements^1.5
  bool has_been_too_slow; // since then, `least_pace` no longer falls
} nf_runner_pace;

// The limit grows with the seconds that the search has been `busy`. 0 means no limit.
double nf_runner_time_limit(const nf_runner_pace *pace, const nf_spec *spec, double busy);
double nf_runner_seconds(const nf_runner_pace *pace, const nf_spec *spec);
void nf_runner_pace_note(nf_runner_pace *pace, const nf_spec *spec, const nf_reply *reply,
                         double limit);

#endif
