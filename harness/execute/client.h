// Starts a worker process, and calls its target through a shared-memory channel (protocol.h).
#ifndef NF_CLIENT_H
#define NF_CLIENT_H

#include "harness/base/json.h"
#include "harness/execute/protocol.h"

#include <sys/types.h>

typedef struct {
  int fd;           // the shared memory, which other processes may be given
  pid_t supervisor; // 0 in a process that did not start it
} nf_worker;

bool nf_worker_start(nf_worker *worker, const nf_worker_setup *setup, int channels,
                     nf_error *error);
void nf_worker_stop(nf_worker *worker);
// Starts the supervisor again if it was killed; its open calls are then made again. If it ended in
// any other way, the worker is marked as broken.
bool nf_worker_check(nf_worker *worker, nf_error *error);

typedef struct {
  nf_worker worker;
  nf_worker_memory *memory;
  nf_mailbox *mailbox;
  char *frame;
  int64_t frame_bytes, used_bytes;
} nf_channel;

// Waits until the target is loaded. Close the channel either way.
bool nf_channel_open(nf_channel *channel, nf_worker worker, int which, nf_error *error);
void nf_channel_close(nf_channel *channel);
// Frees the channel's pages, except those that the worker has pinned.
void nf_channel_trim(nf_channel *channel);
// Calls the target on the inputs in `frame`. NULL if the worker is broken or the user interrupted.
const nf_reply *nf_channel_call(nf_channel *channel, const nf_request *request, nf_error *error);

#endif
