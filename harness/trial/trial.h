// Runs a call through a host and judges it. Every command runs cases this one way.
#ifndef NF_TRIAL_H
#define NF_TRIAL_H

#include "harness/base/util.h"
#include "harness/host/client.h"
#include "reference/verdict.h"

// All that it takes to run and judge a target. Plain data, so that engines can be handed it.
typedef struct {
  nf_host_setup setup;
  nf_limits limits;
  nf_contract contract;
  bool on_runner, compiles_per_shape;
} nf_subject;

typedef struct {
  nf_verdict verdict;
  int64_t slice; // -1 where the call failed as a whole
  unsigned classes;
  nf_expected expected;
  nf_result got;
  nf_result earlier; // what an unstable slice gave before
} nf_failure;

typedef struct {
  int64_t judged, skipped; // slices
  const char *skip_reason;
  int calls;
  bool had_company; // see nf_reply
  // The first slice for each verdict and set of classes.
  int failure_count;
  nf_failure failures[48];
  char message[NF_MESSAGE_BYTES];
} nf_outcome;

// NULL if there is none with this verdict.
const nf_failure *nf_outcome_find(const nf_outcome *outcome, nf_verdict verdict);

// What outputs and their guards hold before a call.
enum { NF_POISON_BYTE = 0xa5 };
// What lies around and between the input's elements: a value that wins if it is read.
nf_bits nf_input_poison(const nf_spec *spec);

typedef struct nf_trial {
  const nf_subject *subject;
  nf_lane lane;
  // In place of the lane's host, for a target in this process; `lane.frame` is then the caller's.
  const nf_reply *(*call)(struct nf_trial *trial, const nf_request *request);
  bool fresh;       // the next call goes to a worker that has made no other
  bool spot_checks; // on a GPU, look for a changed input only now and then
  double timeout;   // 0 for the subject's
  nf_buffer slices, earlier;
  uint64_t calls;
  const nf_reply *reply; // to the last call
} nf_trial;

// With a host of its own, or through a lane of another process's.
bool nf_trial_start(nf_trial *trial, const nf_subject *subject, nf_error *error);
bool nf_trial_join(nf_trial *trial, const nf_subject *subject, int host_fd, int lane,
                   nf_error *error);
void nf_trial_stop(nf_trial *trial);

// Where to write a call's values, in slice order. `spec` must be within the subject's limits.
void *nf_trial_slices(nf_trial *trial, const nf_spec *spec);
// Makes that call until it fails, `calls` times at most. False if the target cannot be tested.
bool nf_trial_run(nf_trial *trial, const nf_spec *spec, int calls, nf_outcome *outcome,
                  nf_error *error);
// A case outside the limits is skipped.
bool nf_trial_run_case(nf_trial *trial, const nf_case *c, nf_outcome *outcome, nf_error *error);

#endif
