// Launches the kernels that generate a series' inputs before its calls, and judge them after.
#ifndef NF_STAGES_H
#define NF_STAGES_H

#include "harness/execute/device.h"
#include "harness/execute/protocol.h"

// Each channel has one. A function that returns false leaves the cause in `frames->failure`.
typedef struct {
  const nf_device *device;
  nf_space *frames;
  const nf_request *request;
  nf_space scratch;  // the workspace on the device, and the scratch memory after it
  nf_space readback; // where the workspace is downloaded to
  union {
    nf_workspace workspace;
    nf_input_task inputs;
  };
  // The frames still hold the inputs of this many calls of the last task, with these checksums.
  int held_calls;
  nf_spec held_spec;
  uint64_t held_sums[NF_MOST_SERIES_CALLS];
} nf_stages;

// Plans the series. False if the device has no memory for it.
bool nf_stages_plan(nf_stages *stages, const nf_series *series, nf_index_type index_type);
// These may return before they are done. `outputs` are those that the target gave, or 0 for all.
bool nf_stages_generate(nf_stages *stages);
bool nf_stages_judge(nf_stages *stages, unsigned outputs);
// For a call with a signature, these take the place of those three. The caller judges the call, and
// fills in the report.
bool nf_stages_plan_inputs(nf_stages *stages, const nf_input_task *task);
bool nf_stages_generate_inputs(nf_stages *stages);
nf_call_report *nf_stages_blank_report(nf_stages *stages);
// Waits for the call reports, and downloads the frames that the CPU needs to see.
bool nf_stages_collect(nf_stages *stages, nf_call_report *call_reports);

#endif
