// Judges on the CPU what a call left in its frame: the outputs, and the guards around them.
#ifndef NF_JUDGE_H
#define NF_JUDGE_H

#include "harness/base/util.h"
#include "harness/execute/message.h"
#include "harness/execute/protocol.h"
#include "reference/work.h"

// A call that is repeated NF_LEAK_CALLS times or more is checked for leaks, in NF_LEAK_SPANS spans.
enum { NF_LEAK_CALLS = 320, NF_LEAK_SPANS = 5 };

typedef struct {
  int64_t judged, skipped; // outputs
  bool judged_nan;
  bool on_device, on_both; // the device judged the outputs; the CPU did so too
  const char *skip_reason; // of a whole call
  int64_t skipped_by[NF_ALL_SKIP_RULES];
  bool doubts_poison; // a narrow output holds the poison, which may be its result
  int calls;
  bool was_concurrent;   // see nf_reply
  const nf_reply *reply; // to the last call, if one was made
  // The first failure for each verdict, set of classes, sign and place.
  int failure_count;
  nf_failure failures[96];
  nf_notices notices;
  char message[NF_MESSAGE_BYTES];
} nf_outcome;

// Results that a solution has left to PyTorch can fail, but do not count as judged.
void nf_outcome_discount_borrowed(nf_outcome *outcome);
void nf_outcome_clear(nf_outcome *outcome);
void nf_outcome_count(nf_outcome *outcome, int64_t judged, const int64_t *skipped, int rules,
                      bool judged_nan);
// Whether two failures are alike in all but their slices' lengths and ordinary values.
bool nf_same_form(const nf_failure *a, const nf_failure *b);
// NULL if no failure has this verdict.
const nf_failure *nf_outcome_find(const nf_outcome *outcome, nf_verdict verdict);
// The failure with the same verdict and cause, in the same slice if there is one; or NULL.
const nf_failure *nf_outcome_like(const nf_outcome *outcome, const nf_failure *failure);
void nf_outcome_add(nf_outcome *outcome, const nf_failure *failure);
void nf_outcome_add_whole(nf_outcome *outcome, nf_kind kind);
void nf_outcome_add_notices(nf_outcome *outcome, const nf_notices *notices);
// Which of the outcome's notices a failure is, or -1.
int nf_outcome_notice(const nf_outcome *outcome, const nf_failure *failure);
// Copies the message that goes with one of its failures.
void nf_outcome_message(const nf_outcome *outcome, const nf_failure *failure,
                        char message[NF_MESSAGE_BYTES]);

// A call and its results, with memory that is kept from one to the next.
typedef struct {
  nf_spec spec;
  void *inputs[NF_MOST_INPUTS];
  nf_dtype value_type;
  unsigned outputs;
  const char *frame, *other; // `other` has the results to compare with, as `versus` says
  nf_versus versus;
  const char *again; // the frame of the same call with the second poison, or NULL
  nf_buffer scratch, gathered[4];
  nf_outcome *outcome;
} nf_judging;

// The call, as the op's reference judge takes it. Its results are left out if there is no frame.
nf_work nf_work_of(nf_judging *j, const nf_contract *contract);
void nf_judge_frame(nf_judging *j, const nf_contract *contract, nf_outcome *outcome);
// Whether all around the outputs, up to `end`, is still poison.
bool nf_guards_hold(const nf_arguments *arguments, const char *frame, int64_t end);
// Of the outputs' bytes, in a way that a repro can repeat in a line.
uint64_t nf_outputs_digest(const nf_arguments *arguments, const char *frame);
void nf_judging_free(nf_judging *j);
// Widens the indices that a target wrote to int64_t, in place.
void nf_widen_indices(nf_index_type type, const nf_spec *spec, char *frame);

// A worker's memory, as it is measured after each span of calls.
typedef struct {
  int span, count;
  int64_t last[NF_MEMORY_KINDS], least[NF_MEMORY_KINDS], most[NF_MEMORY_KINDS]; // growth in a span
} nf_growth;

// It is a leak if one kind of memory grows in every span but the first, by more than bookkeeping
// explains; an interpreter has more of that.
void nf_judge_growth(nf_growth *growth, const int64_t memory[NF_MEMORY_KINDS], bool is_interpreted,
                     nf_outcome *outcome);

#endif
