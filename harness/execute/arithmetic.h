// The steps before and after a call of an op that does arithmetic: preparing its inputs, running
// its reference, and judging its outputs.
#ifndef NF_ARITHMETIC_H
#define NF_ARITHMETIC_H

#include "harness/execute/client.h"
#include "harness/execute/judge.h"
#include "reference/rounding.h"

typedef struct {
  nf_rounding rounding; // first, so that its callbacks can find the rest
  const nf_setup *setup;
  nf_channel helpers[NF_HELPER_COUNT];
  nf_channel *first_target; // of a diff, which stands in for a reference
  nf_judging *judging;
  nf_outcome *outcome;
  nf_error *error;
  bool is_broken;
  const char *skip_reason;
} nf_arithmetic;

// These return false if the target cannot be tested.

// The call and its inputs are in `a->judging`, where the inputs may be changed. Sets `skip_reason`
// if the call is not to be made.
bool nf_arithmetic_begin(nf_arithmetic *a, nf_error *error);
// As nf_judge_frame.
bool nf_arithmetic_judge(nf_arithmetic *a, const nf_reply *reply, nf_outcome *outcome,
                         nf_error *error);

#endif
