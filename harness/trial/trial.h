// Runs a call through a host and judges it. Every command runs cases this one way.
#ifndef NF_TRIAL_H
#define NF_TRIAL_H

#include "harness/base/util.h"
#include "harness/host/client.h"
#include "harness/trial/message.h"
#include "reference/verdict.h"

enum { NF_MAX_GPUS = 16 };
typedef struct {
  int count, ordinals[NF_MAX_GPUS];
} nf_gpus;

// All that it takes to run and judge a target. Plain data, so that engines can be handed it.
typedef struct {
  nf_host_setup setup;
  nf_limits limits;
  nf_contract contract;
  bool on_runner, compiles_per_shape;
  bool lacks_gpu; // it is a library with CUDA code in it, so a failure may come of that
  bool is_diff;   // then each call also goes to `other`, and only a difference is a failure
  nf_host_setup other;
  nf_gpus gpus; // for fuzzing on several; the setup has the first
} nf_subject;

typedef struct {
  nf_verdict verdict;
  int64_t slice; // -1 where the call failed as a whole
  unsigned classes;
  uint8_t sign, place; // of the element that should have won, each as one of a few classes
  uint32_t cause;      // of a crash or an error
  nf_expected expected;
  nf_result got;
  nf_result earlier;   // what an unstable slice gave before, or what the first of two targets gave
  nf_verdict sides[2]; // the reference on each of two targets
} nf_failure;

typedef struct {
  int64_t judged, skipped; // slices
  bool judged_nan;
  const char *skip_reason;
  int calls;
  bool had_company; // see nf_reply
  // The first slice for each verdict, set of classes, sign and place.
  int failure_count;
  nf_failure failures[96];
  char message[NF_MESSAGE_BYTES];
} nf_outcome;

// Where in its slice the result should have come from.
static inline int64_t nf_winner(const nf_failure *f) {
  return f->expected.by == NF_BY_EXTREME ? f->expected.first : nf_max(f->expected.first_nan, 0);
}
// Whether two are alike in all but their slices' lengths and plain numbers.
bool nf_same_form(const nf_failure *a, const nf_failure *b);
// NULL if there is none with this verdict.
const nf_failure *nf_outcome_find(const nf_outcome *outcome, nf_verdict verdict);

// Seconds for a call, once a target is known to hang.
#define NF_SHORT_TIMEOUT 0.25

// What outputs and their guards hold before a call.
enum { NF_POISON_BYTE = 0xa5 };
// A call that is made at least this many times is also watched for a leak, over so many spans.
enum { NF_LEAK_CALLS = 320, NF_LEAK_SPANS = 5 };
// What lies around and between the input's elements: a value that wins if it is read.
nf_bits nf_input_poison(const nf_spec *spec);

typedef struct nf_trial {
  const nf_subject *subject;
  nf_lane lane, other;
  // In place of the lane's host, for a target in this process; `lane.frame` is then the caller's.
  const nf_reply *(*call)(struct nf_trial *trial, const nf_request *request);
  bool fresh;       // the next call goes to a worker that has made no other
  bool spot_checks; // on a GPU, look for a changed input only now and then
  double timeout;   // 0 for the subject's
  int timed_calls;
  bool times_copy; // see nf_request
  nf_buffer slices, earlier;
  uint64_t calls;
  const nf_reply *reply; // to the last call
} nf_trial;

// Starts hosts of its own, which load the target while the caller goes on. Stop it either way.
bool nf_trial_prepare(nf_trial *trial, const nf_subject *subject, nf_error *error);
// With hosts of its own: those, if it has been prepared. Stop it either way.
bool nf_trial_start(nf_trial *trial, const nf_subject *subject, nf_error *error);
// The same, but a side that is on a GPU goes through a lane of the host that is behind its fd.
bool nf_trial_join(nf_trial *trial, const nf_subject *subject, const int host_fds[2], int lane,
                   nf_error *error);
void nf_trial_stop(nf_trial *trial);

// Where to write a call's values, in slice order. `spec` must be within the subject's limits.
void *nf_trial_slices(nf_trial *trial, const nf_spec *spec);
// Makes that call until it fails, `calls` times at most. False if the target cannot be tested.
bool nf_trial_run(nf_trial *trial, const nf_spec *spec, int calls, nf_outcome *outcome,
                  nf_error *error);
// What the last call gave for a slice.
nf_result nf_trial_result(const nf_trial *trial, const nf_spec *spec, int64_t slice);
// A case outside the limits is skipped.
bool nf_trial_run_case(nf_trial *trial, const nf_case *c, nf_outcome *outcome, nf_error *error);

#endif
