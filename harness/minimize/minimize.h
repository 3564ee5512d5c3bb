// Shrinks a failing case until no step helps, with its verdict kept.
#ifndef NF_MINIMIZE_H
#define NF_MINIMIZE_H

#include "harness/trial/trial.h"

// A case, and how it failed.
typedef struct {
  nf_case c;
  nf_failure failure;
  char message[NF_MESSAGE_BYTES];
  bool is_minimal;    // no step helped, as opposed to the time running out
  char boundary[160]; // the smaller sizes that were run and passed, or empty
  // Set if it also fails with plainer values in the same places, and then with which verdict and
  // which special values still there. Failures of one fault tend to meet in that.
  nf_verdict plain_verdict;
  unsigned plain_classes;
  bool needs_total; // it also fails with one dim cut, and another made longer
  bool is_racy;     // on the CPU runner, another schedule gives another result
} nf_witness;

// `cold` makes every attempt in a fresh worker, for a failure that depends on earlier calls.
// False if the target can no longer be tested; the witness still fails as it says.
bool nf_minimize(nf_trial *trial, nf_witness *witness, bool cold, double seconds, nf_error *error);

#endif
