// The client's side of a host: starting one, and calling through one of its lanes.
#ifndef NF_CLIENT_H
#define NF_CLIENT_H

#include "harness/base/json.h"
#include "harness/execute/protocol.h"

#include <sys/types.h>

typedef struct {
  int fd;       // the shared memory, which other processes may be given
  pid_t keeper; // 0 in a process that did not start it
} nf_host;

bool nf_host_start(nf_host *host, const nf_host_setup *setup, int lanes, nf_error *error);
void nf_host_stop(nf_host *host);
// Starts the keeper again if it was killed; its open calls are then made again. If it ended in
// any other way, the host is marked as broken.
bool nf_host_tend(nf_host *host, nf_error *error);

typedef struct {
  nf_host host;
  nf_host_memory *memory;
  nf_mailbox *mailbox;
  char *frame;
  int64_t frame_bytes, used_bytes;
} nf_lane;

// Waits until the target is loaded. Close the lane either way.
bool nf_lane_open(nf_lane *lane, nf_host host, int which, nf_error *error);
void nf_lane_close(nf_lane *lane);
// Gives back the frame's pages, but for those that the host has pinned.
void nf_lane_trim(nf_lane *lane);
// Calls the target on the frame. NULL if the host is broken or the user interrupted.
const nf_reply *nf_lane_call(nf_lane *lane, const nf_request *request, nf_error *error);

// Asks a short-lived host: "describe" a module's targets, list its "comparisons", or the CUDA
// "devices". `launcher` is as in nf_host_setup. NULL on failure.
json_t *nf_host_ask(const char *launcher, const char *question, const char *module,
                    const char *function, nf_error *error);

#endif
