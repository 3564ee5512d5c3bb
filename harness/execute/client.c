#include "harness/execute/client.h"

#include "harness/base/files.h"
#include "harness/base/process.h"
#include "harness/base/util.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static nf_words host_command(const char *launcher, const char *verb) {
  nf_words argv = {0};
  char *program = nf_own_path("nanfuzz-host");
  nf_error never;
  if (*launcher)
    nf_words_split(&argv, launcher, &never);
  else
    nf_words_add(&argv, "%s", program);
  nf_words_add(&argv, "%s", verb);
  free(program);
  return argv;
}

static bool start_keeper(nf_host *host, nf_error *error) {
  const int log = nf_log_open(error);
  nf_words argv = host_command("", "serve");
  host->keeper = log < 0 ? -1 : nf_spawn(&argv, log, &host->fd, 1, error);
  nf_words_free(&argv);
  close(log);
  return host->keeper > 0;
}

bool nf_host_start(nf_host *host, const nf_host_setup *setup, int lanes, nf_error *error) {
  *host = (nf_host){.fd = nf_create_shared(nf_lane_offset(setup, lanes), error)};
  nf_host_memory *memory = host->fd < 0 ? NULL : nf_map_shared(host->fd, 0, sizeof *memory, error);
  if (memory) {
    memory->setup = *setup;
    memory->lanes = lanes;
    munmap(memory, sizeof *memory);
    start_keeper(host, error);
  }
  if (host->keeper <= 0)
    nf_host_stop(host);
  return host->keeper > 0;
}

void nf_host_stop(nf_host *host) {
  if (host->keeper > 0)
    nf_kill(host->keeper);
  if (host->fd > 0)
    close(host->fd);
  *host = (nf_host){0};
}

bool nf_host_tend(nf_host *host, nf_error *error) {
  int status;
  if (host->keeper <= 0 || !nf_has_ended(host->keeper, &status))
    return true;
  if (nf_was_killed(status)) {
    nf_kill(host->keeper);
    return start_keeper(host, error);
  }
  // One that cannot load the target has said why. Either way, its clients learn of it.
  nf_host_memory *memory = nf_map_shared(host->fd, 0, sizeof *memory, error);
  if (memory && memory->state != NF_HOST_BROKEN) {
    char *how = nf_describe_exit(status);
    nf_error_set(&memory->error, NF_EXIT_CANNOT_TEST,
                 "nanfuzz's own host %s, which is no fault of the target's", how);
    memory->state = NF_HOST_BROKEN;
    free(how);
  }
  return memory && munmap(memory, sizeof *memory) == 0;
}

static bool is_usable(nf_lane *lane, nf_error *error) {
  if (lane->memory->state == NF_HOST_BROKEN) {
    *error = lane->memory->error;
    return false;
  }
  return nf_must_stop() ? nf_cannot_test(error, "interrupted") : nf_host_tend(&lane->host, error);
}

bool nf_lane_open(nf_lane *lane, nf_host host, int which, nf_error *error) {
  *lane = (nf_lane){host, nf_map_shared(host.fd, 0, sizeof *lane->memory, error)};
  if (!lane->memory)
    return false;
  const nf_host_setup *setup = &lane->memory->setup;
  lane->mailbox = &lane->memory->mailboxes[which];
  lane->frame_bytes = nf_lane_bytes(setup);
  lane->frame = nf_map_shared(host.fd, nf_lane_offset(setup, which), lane->frame_bytes, error);
  bool ok = lane->frame != NULL;
  // An earlier client of this lane may have died with its call still open.
  while (ok && (lane->memory->state != NF_HOST_READY ||
                lane->mailbox->asked.count != lane->mailbox->answered.count)) {
    ok = is_usable(lane, error);
    usleep(200);
  }
  return ok;
}

void nf_lane_close(nf_lane *lane) {
  if (lane->frame)
    munmap(lane->frame, (size_t)lane->frame_bytes);
  if (lane->memory)
    munmap(lane->memory, sizeof *lane->memory);
  *lane = (nf_lane){0};
}

// Pages that a GPU's host has pinned must stay.
static void keep_only(nf_lane *lane, int64_t bytes) {
  const int64_t kept = nf_round_up(nf_max(bytes, lane->mailbox->pinned_bytes), 4096);
  if (kept < lane->frame_bytes)
    madvise(lane->frame + kept, (size_t)(lane->frame_bytes - kept), MADV_REMOVE);
  lane->used_bytes = bytes;
}

static void fit_lane(nf_lane *lane, int64_t bytes) {
  if (nf_is_spare(lane->used_bytes, bytes))
    keep_only(lane, NF_KEPT_BYTES);
  lane->used_bytes = nf_max(lane->used_bytes, bytes);
}

void nf_lane_trim(nf_lane *lane) { keep_only(lane, 1); }

const nf_reply *nf_lane_call(nf_lane *lane, const nf_request *request, nf_error *error) {
  nf_mailbox *mailbox = lane->mailbox;
  uint32_t last = mailbox->asked.count;
  if (last != mailbox->answered.count || nf_must_stop()) {
    if (is_usable(lane, error))
      nf_error_set(error, NF_EXIT_CANNOT_TEST, "the host has not answered the last call");
    return NULL;
  }
  fit_lane(lane, nf_frame_of(&request->spec).size * nf_max(request->series_calls, 1));
  mailbox->request = *request;
  nf_signal_set(&mailbox->asked, last + 1);
  nf_signal_raise(&lane->memory->doorbell);
  while (!nf_signal_wait(&mailbox->answered, last, 0.05))
    if (!is_usable(lane, error))
      return NULL;
  mailbox->reply.message[NF_MESSAGE_BYTES - 1] = '\0'; // the target can write anywhere
  return &mailbox->reply;
}

json_t *nf_host_ask(const char *launcher, const char *question, const char *module,
                    const char *function, nf_error *error) {
  nf_words argv = host_command(launcher, question);
  if (module)
    nf_words_add(&argv, "%s", module);
  if (function)
    nf_words_add(&argv, "%s", function);
  nf_finished finished;
  json_t *answer = NULL;
  if (nf_run(&argv, &finished, error)) {
    int status = finished.wait_status;
    answer = status == 0 ? json_loads(finished.answer, 0, NULL) : NULL;
    if (!answer && *finished.answer && WIFEXITED(status)) {
      nf_error_set(error, WEXITSTATUS(status) == 2 ? NF_EXIT_BAD_INPUT : NF_EXIT_CANNOT_TEST, "%s",
                   finished.answer);
    } else if (!answer) {
      char *how = nf_describe_exit(status);
      nf_error_set(error, NF_EXIT_CANNOT_TEST, "while loading, the host %s\n%s", how,
                   finished.output);
      free(how);
    }
    nf_finished_free(&finished);
  }
  nf_words_free(&argv);
  return answer;
}
