// How a worker loads and calls its target. Compiled code has one backend, and Python another.
#ifndef NF_BACKEND_H
#define NF_BACKEND_H

#include "harness/execute/device.h"
#include "harness/execute/protocol.h"

typedef struct {
  bool (*load)(nf_worker_memory *memory, bool *is_concurrent, nf_error *error);
  // `space` holds the call's inputs and outputs. This may set the reply's message and edges.
  nf_ending (*call)(const nf_request *request, nf_space *space, nf_reply *reply);
  bool answers_in_channel; // the target writes its outputs to shared memory, not to the device
  // For a call with a signature whose inputs the device has generated. The first comes before it.
  void (*keep_inputs)(const nf_request *request, nf_space *space);
  void (*judge)(const nf_input_task *task, nf_call_report *report);
} nf_backend;

#endif
