// Proves one call of a target right for every input, or finds an input on which it fails.
#ifndef NF_PROVER_H
#define NF_PROVER_H

#include "harness/execute/trial.h"
#include "harness/runner/symbolic/result.h"
#include "harness/search/proof/replays.h"

typedef enum { NF_NOT_TRIED, NF_PROVED, NF_REFUTED, NF_UNKNOWN, NF_NO_SUCH_CALL } nf_proof_state;

typedef struct {
  nf_proof_state state;
  char reason[NF_REASON_BYTES]; // why it is unknown
  nf_witness *witness;          // that refutes it; the caller frees it
  char launches[160];           // of a call that is proved, such as <<<1, 128>>>
  int multiprocessors;          // of the device, if the target asked
} nf_proof_outcome;

typedef enum {
  NF_BY_ANY_METHOD,
  // These two are for checking one method against the other.
  NF_BY_SUMMARIES_ALONE,
  NF_BY_WHOLE_QUERY_ALONE
} nf_proof_method;

// It learns from call to call, so it serves one op and dtype. The trial's worker must have the
// default `max_bytes` or more. `deadline` is on nf_now()'s clock, or 0.
typedef struct nf_prover nf_prover;
nf_prover *nf_prover_new(nf_trial *trial, nf_proof_method method, double deadline);
void nf_prover_free(nf_prover *v);

// A call that is broadcast, or whose slices have several strides, gets only drawn inputs: it is
// refuted, or "no such call". False if the target cannot be tested.
bool nf_prove_call(nf_prover *v, const nf_proof_call *call, nf_proof_outcome *outcome,
                   nf_error *error);

#endif
