// Ordinary calls in the course of a proof. Nothing is a counterexample until such a call has
// failed.
#ifndef NF_PROOF_REPLAYS_H
#define NF_PROOF_REPLAYS_H

#include "harness/search/witness.h"

enum { NF_KEPT_COUNTEREXAMPLES = 4 };

// Inputs that are no values, such as offsets, are those of `stored`, or else drawn from `seed`.
typedef struct {
  nf_spec spec;
  uint32_t seed;
  const nf_input *stored;
} nf_proof_call;

typedef struct {
  nf_trial *trial;
  nf_outcome *outcome;
  nf_error *error; // its status is set if the target cannot be tested
  nf_spec spec;
  nf_arrays inputs;
  uint32_t seed;
  int draws; // the rounds of drawn inputs so far
  int kept_count;
  nf_input kept[NF_KEPT_COUNTEREXAMPLES];
} nf_replays;

// Draws the call's inputs. Those that are no values stay as they are.
void nf_replays_begin(nf_replays *r, const nf_proof_call *call, nf_error *error);
void nf_replays_end(nf_replays *r);
void nf_replays_free(nf_replays *r);

// Each returns the call that failed, or NULL. The first is on `inputs`, in a few orders of threads.
nf_witness *nf_replay(nf_replays *r);
// Repeats the call, and watches its memory.
nf_witness *nf_replay_for_leak(nf_replays *r);
// Earlier counterexamples, fitted to this call.
nf_witness *nf_replay_earlier(nf_replays *r);
// A few inputs as fuzzing draws them, for a fault that the prover cannot follow.
nf_witness *nf_replay_drawn(nf_replays *r);

#endif
