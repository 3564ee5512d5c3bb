// A witness is a failing case. A budget is the worker and the time that may be spent on one.
#ifndef NF_WITNESS_H
#define NF_WITNESS_H

#include "harness/execute/trial.h"

// A case, and how it failed.
typedef struct {
  nf_case c;
  nf_failure failure;
  char message[NF_MESSAGE_BYTES];
  bool is_minimal;    // no step helped, as opposed to the time running out
  char boundary[160]; // the smaller sizes that were run and passed, or empty
  // If it also fails with plainer values in the same places: that verdict, and the classes of
  // special value that remain. Failures of one fault tend to agree in these.
  nf_verdict plain_verdict;
  unsigned plain_classes;
  bool needs_total;   // it also fails with one dim cut, and another made longer
  bool needs_shape;   // it passes at the sizes of the user's example
  bool is_racy;       // on the CPU runner, another schedule gives another result
  bool never_passes;  // no schedule gives a right result, so it may be more than a race
  bool is_regression; // it passed when a known finding was accepted, so none covers it
} nf_witness;

// The copy is the caller's to free, with nf_witness_free.
nf_witness *nf_witness_copy(const nf_witness *witness);
void nf_witness_free(nf_witness *witness);

// Whether a result is wrong under each of this many schedules of the CPU runner, on the same
// device.
enum { NF_FEW_SCHEDULES = 16 };
bool nf_fails_in_every_order(const nf_case *c, nf_trial *trial, uint32_t schedules);
// Sets `never_passes` for a witness that `is_racy`.
void nf_witness_try_schedules(nf_witness *witness, nf_trial *trial);

// What a shrinking step must preserve, beside the verdict and the cause of a crash.
typedef enum {
  NF_KEEP_VALUE_CLASSES, // no new class of special value, and a winner of the same sign
  NF_KEEP_NUMBERS,       // no new NaN, since users whose data has none would dismiss the case
  NF_KEEP_VERDICT_ONLY
} nf_keeping;

typedef struct {
  nf_trial *trial;
  bool cold; // every attempt is in a fresh worker, for a failure that depends on earlier calls
  double deadline; // on nf_now()'s clock
  nf_error *error;
} nf_shrink_budget;

static inline bool nf_is_near(int64_t length, int64_t other) {
  return length <= nf_max(4 * other + 8, 64) && other <= nf_max(4 * length + 8, 64);
}
// The name of the wrong output, or NULL where the call failed as a whole.
static inline const char *nf_output_name(const nf_witness *w) {
  const nf_spec *spec = &nf_case_input(&w->c)->spec;
  const nf_kind kind = w->failure.verdict.kind;
  if (w->failure.slice < 0 || kind == NF_CHECK_FAILED)
    return NULL;
  if (nf_is_arithmetic(spec->op))
    return nf_signature_of(spec)->tensors[w->failure.tensor].name;
  return w->failure.outputs == NF_INDEX_OUTPUT || kind == NF_WRONG_INDEX || kind == NF_WRONG_TIE ||
                 kind == NF_INDEX_OUT_OF_RANGE || kind == NF_DUPLICATE_INDEX
             ? "index"
             : "value";
}

#endif
