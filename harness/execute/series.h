// A series is a batch of calls whose inputs are generated, and outputs judged, on the device. The
// CPU judges again each call that is not clearly right, and a sample of the rest.
#ifndef NF_TRIAL_SERIES_H
#define NF_TRIAL_SERIES_H

#include "harness/execute/trial.h"

typedef struct {
  nf_call_report call_reports[NF_MOST_SERIES_CALLS];
  nf_reply reply;
  nf_buffer frames; // copies of the frames that the CPU is to judge
} nf_series_side;

// Zeroed at first, and kept for as long as the trial.
typedef struct {
  nf_trial *trial;
  nf_error *error;
  nf_request request;
  nf_series series;
  nf_series_side own, other;
  nf_reply *reply; // of the side that was called last
  bool is_sampled;
  int call;          // that is being judged
  bool reruns_calls; // the series failed as a whole, so each call is made again alone
  bool is_explained;
  bool has_filled_channel; // the CPU has laid out a large call in the channel
  bool must_wait;          // the target has failed only when its calls overlapped
  int losses;              // series in a row in which the worker ended outside the target
  uint16_t series_by_size[33];
} nf_series_run;

bool nf_device_takes(const nf_setup *setup, nf_op op);
// How many calls of a spec can be made in one series; 0 if the device cannot judge them.
int nf_series_capacity(const nf_setup *setup, const nf_spec *spec, const nf_pattern *pattern);
nf_series nf_series_of(const nf_setup *setup, const nf_spec *spec, const nf_pattern *pattern);
// Makes the calls, with one wait for all. False if the target cannot be tested.
bool nf_series_make(nf_series_run *run, nf_trial *trial, const nf_spec *spec,
                    const nf_pattern *pattern, int calls, nf_error *error);
// Gives the outcome of the next of those calls, as nf_trial_run would. Also returns false if the
// device and the CPU disagree.
bool nf_series_next(nf_series_run *run, nf_outcome *outcome, nf_error *error);
void nf_series_free(nf_series_run *run);

#endif
