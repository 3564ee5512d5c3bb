// Proves a target right at each of some lengths, in several jobs.
#ifndef NF_PROOFS_H
#define NF_PROOFS_H

#include "harness/execute/tally.h"
#include "harness/search/proof/prover.h"

enum { NF_MOST_PROOF_REASONS = 8, NF_MOST_PROOF_WITNESSES = 6, NF_MOST_PROVED_ELEMENTS = 1 << 18 };

// The numbers of rows and the lengths, each in ascending order.
typedef struct {
  int64_t *rows, *lengths;
  int row_count, length_count;
  int choices; // of the other arguments, such as offsets or a window; a top-k has each k instead
  // For a target that takes other axes or strides, each length has this many drawn calls too.
  int layouts;
  nf_range layout_rows;
  const nf_input *stored; // if set, the only call is this one, with any values
} nf_proof_sizes;

// What has come of one op in one dtype.
typedef struct {
  nf_op op;
  nf_dtype dtype;
  struct nf_length_proof {
    uint8_t state;  // an nf_proof_state, for all of the length's calls
    uint8_t reason; // of an unknown one
    int8_t witness; // of a refuted one, or -1
  } * lengths;
  char reasons[NF_MOST_PROOF_REASONS][NF_REASON_BYTES];
  nf_witness *witnesses[NF_MOST_PROOF_WITNESSES]; // that fail in different ways
  int reason_count, witness_count;
  char launches[160]; // of the last call of `launch_length`, the longest that is proved
  int64_t launch_length;
  int multiprocessors;
  nf_tally tally;
  int next;        // the first length that no job has taken
  bool is_stopped; // a call has crashed or hung, and the next ones would too
} nf_proof;

typedef struct {
  const nf_setup *setup;
  nf_proof_sizes sizes;
  nf_proof *proofs; // with their ops and dtypes set
  int count, jobs;
  nf_proof_method method;
  double deadline; // on nf_now()'s clock, or 0
  bool stops_on_first;
  // Called often, with the number of lengths that are done. Returning false stops the run.
  bool (*progress)(int64_t done, void *context, nf_error *error);
  void *context;
} nf_proof_plan;

// Whether there can be a proof for the op.
static inline bool nf_can_prove(nf_op op) {
  const nf_set_kind kind = nf_family_of(op)->sets;
  return kind != NF_NO_SETS && kind != NF_GROUPS && kind != NF_SHARES && !nf_is_arithmetic(op);
}

// False if the target cannot be tested. Free each proof either way.
bool nf_proofs_run(const nf_proof_plan *plan, nf_error *error);
void nf_proof_free(nf_proof *proof);

#endif
