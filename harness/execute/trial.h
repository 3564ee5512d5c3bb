// Runs a call through a worker and judges it. Every command runs cases this one way.
#ifndef NF_TRIAL_H
#define NF_TRIAL_H

#include "harness/base/util.h"
#include "harness/execute/arithmetic.h"
#include "harness/execute/lay_out.h"
#include "harness/execute/race_sample.h"

static inline bool nf_judges_on_device(const nf_setup *s) {
  return *s->worker.stages && (!s->is_diff || *s->other.stages);
}

// Seconds for a call, once a target is known to hang.
#define NF_SHORT_TIMEOUT 0.25

typedef struct nf_trial {
  const nf_setup *setup;
  nf_channel channel, other;
  // If set, this is called instead of a worker. For a target in this process, the caller also
  // provides `channel.frame`.
  const nf_reply *(*call)(struct nf_trial *trial, nf_channel *channel, const nf_request *request);
  void *context;
  bool fresh;           // the next call goes to a worker that has made no other
  bool spot_checks;     // look only now and then for races, and on a GPU for a changed input
  bool avoids_lockstep; // a kernel has needed its threads to take turns after all
  bool skips_races;
  nf_race_sample race_sample;
  bool wants_diagnosis, wants_trace; // for a case's last call, as in nf_request
  double timeout;                    // 0 for the setup's
  double most_seconds;               // as in nf_request
  int64_t slow_length, slow_count;   // of a call that was too slow for the CPU runner, or 0
  int timed_calls;
  bool times_copy; // see nf_request
  nf_buffer inputs[NF_MOST_INPUTS], earlier, first_outputs;
  nf_judging judging; // of the last call
  nf_arithmetic arithmetic;
  uint64_t calls;
  const nf_reply *reply; // to the last call
} nf_trial;

// Starts workers, which load the target in the background. Stop the trial even if this fails.
bool nf_trial_prepare(nf_trial *trial, const nf_setup *setup, nf_error *error);
// Starts workers of its own, unless nf_trial_prepare has done so. Stop the trial either way.
bool nf_trial_start(nf_trial *trial, const nf_setup *setup, nf_error *error);
// The same, but a target on a GPU is called through a channel of the shared worker in `worker_fds`.
bool nf_trial_join(nf_trial *trial, const nf_setup *setup, const int worker_fds[2], int channel,
                   nf_error *error);
void nf_trial_stop(nf_trial *trial);

// Where to write x and its extras, in slice order. `spec` must be within the setup's limits.
void *const *nf_trial_inputs(nf_trial *trial, const nf_spec *spec);
// Makes that call until it fails, `calls` times at most. False if the target cannot be tested.
bool nf_trial_run(nf_trial *trial, const nf_spec *spec, int calls, nf_outcome *outcome,
                  nf_error *error);
static inline bool nf_is_implicit(const nf_setup *setup, const nf_spec *spec) {
  return spec->fills_unread || (spec->is_raw && nf_has_helper(setup, NF_PREPARER));
}
// Gives a case the very inputs that the target gets, so that it needs no --prepare and no search
// for unread elements.
bool nf_trial_make_explicit(nf_trial *trial, nf_case *c, nf_error *error);
// Makes the call on symbols (harness/runner/symbolic), with races checked. `outcome` has only how
// it ended: its results are not judged.
bool nf_trial_run_symbolic(nf_trial *trial, const nf_spec *spec, nf_outcome *outcome,
                           nf_error *error);
// A case outside the limits is skipped.
bool nf_trial_run_case(nf_trial *trial, const nf_case *c, nf_outcome *outcome, nf_error *error);

#endif
