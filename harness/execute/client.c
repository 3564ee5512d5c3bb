#include "harness/execute/client.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"
#include "harness/target/ask.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static bool start_supervisor(nf_worker *worker, nf_error *error) {
  const int log = nf_log_open(error);
  nf_words argv = nf_worker_command("", "serve");
  worker->supervisor = log < 0 ? -1 : nf_spawn(&argv, log, &worker->fd, 1, error);
  nf_words_free(&argv);
  close(log);
  return worker->supervisor > 0;
}

bool nf_worker_start(nf_worker *worker, const nf_worker_setup *setup, int channels,
                     nf_error *error) {
  *worker = (nf_worker){.fd = nf_create_shared(nf_channel_offset(setup, channels), error)};
  nf_worker_memory *memory =
      worker->fd < 0 ? NULL : nf_map_shared(worker->fd, 0, sizeof *memory, error);
  if (memory) {
    memory->setup = *setup;
    memory->channels = channels;
    munmap(memory, sizeof *memory);
    start_supervisor(worker, error);
  }
  if (worker->supervisor <= 0)
    nf_worker_stop(worker);
  return worker->supervisor > 0;
}

void nf_worker_stop(nf_worker *worker) {
  if (worker->supervisor > 0)
    nf_kill(worker->supervisor);
  if (worker->fd > 0)
    close(worker->fd);
  *worker = (nf_worker){0};
}

bool nf_worker_check(nf_worker *worker, nf_error *error) {
  int status;
  if (worker->supervisor <= 0 || !nf_has_ended(worker->supervisor, &status))
    return true;
  if (nf_was_killed(status)) {
    nf_kill(worker->supervisor);
    return start_supervisor(worker, error);
  }
  // If the target could not be loaded, the error is set already. Clients see the broken state.
  nf_worker_memory *memory = nf_map_shared(worker->fd, 0, sizeof *memory, error);
  if (memory && memory->state != NF_WORKER_BROKEN) {
    char *how = nf_describe_exit(status);
    nf_error_set(&memory->error, NF_EXIT_CANNOT_TEST,
                 "nanfuzz's own worker %s, which is no fault of the target's", how);
    memory->state = NF_WORKER_BROKEN;
    free(how);
  }
  return memory && munmap(memory, sizeof *memory) == 0;
}

static bool is_usable(nf_channel *channel, nf_error *error) {
  if (channel->memory->state == NF_WORKER_BROKEN) {
    *error = channel->memory->error;
    return false;
  }
  return nf_must_stop() ? nf_cannot_test(error, "interrupted")
                        : nf_worker_check(&channel->worker, error);
}

bool nf_channel_open(nf_channel *channel, nf_worker worker, int which, nf_error *error) {
  *channel = (nf_channel){worker, nf_map_shared(worker.fd, 0, sizeof *channel->memory, error)};
  if (!channel->memory)
    return false;
  const nf_worker_setup *setup = &channel->memory->setup;
  channel->mailbox = &channel->memory->mailboxes[which];
  channel->frame_bytes = nf_channel_bytes(setup);
  channel->frame =
      nf_map_shared(worker.fd, nf_channel_offset(setup, which), channel->frame_bytes, error);
  bool ok = channel->frame != NULL;
  // An earlier client of this channel may have died with its call still open.
  while (ok && (channel->memory->state != NF_WORKER_READY ||
                channel->mailbox->asked.count != channel->mailbox->answered.count)) {
    ok = is_usable(channel, error);
    usleep(200);
  }
  return ok;
}

void nf_channel_close(nf_channel *channel) {
  if (channel->frame)
    munmap(channel->frame, (size_t)channel->frame_bytes);
  if (channel->memory)
    munmap(channel->memory, sizeof *channel->memory);
  *channel = (nf_channel){0};
}

// Frees the channel's pages beyond `bytes`, except those that the worker has pinned for a GPU.
static void keep_only(nf_channel *channel, int64_t bytes) {
  const int64_t kept = nf_round_up(nf_max(bytes, channel->mailbox->pinned_bytes), 4096);
  if (kept < channel->frame_bytes)
    madvise(channel->frame + kept, (size_t)(channel->frame_bytes - kept), MADV_REMOVE);
  channel->used_bytes = bytes;
}

static void fit_channel(nf_channel *channel, int64_t bytes) {
  if (nf_is_spare(channel->used_bytes, bytes))
    keep_only(channel, NF_KEPT_BYTES);
  channel->used_bytes = nf_max(channel->used_bytes, bytes);
}

void nf_channel_trim(nf_channel *channel) { keep_only(channel, 1); }

const nf_reply *nf_channel_call(nf_channel *channel, const nf_request *request, nf_error *error) {
  nf_mailbox *mailbox = channel->mailbox;
  uint32_t last = mailbox->asked.count;
  if (last != mailbox->answered.count || nf_must_stop()) {
    if (is_usable(channel, error))
      nf_error_set(error, NF_EXIT_CANNOT_TEST, "the worker has not answered the last call");
    return NULL;
  }
  fit_channel(channel, nf_frame_of(&request->spec).size * nf_max(request->series_calls, 1));
  mailbox->request = *request;
  nf_signal_set(&mailbox->asked, last + 1);
  nf_signal_raise(&channel->memory->doorbell);
  while (!nf_signal_wait(&mailbox->answered, last, 0.05))
    if (!is_usable(channel, error))
      return NULL;
  mailbox->reply.message[NF_MESSAGE_BYTES - 1] = '\0'; // the target can write anywhere
  return &mailbox->reply;
}
