// The kind of code that a worker runs.
#ifndef NF_BACKEND_H
#define NF_BACKEND_H

#include "harness/execute/device.h"
#include "harness/execute/protocol.h"

typedef struct {
  bool (*load)(nf_worker_memory *memory, bool *is_concurrent, nf_error *error);
  // `space` holds the frame. It may set the reply's message and edges.
  nf_ending (*call)(const nf_request *request, nf_space *space, nf_reply *reply);
  bool answers_in_channel; // it writes its results in the channel, not in the device's copy
} nf_backend;

#endif
