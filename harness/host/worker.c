// The worker: loads the target, and serves each lane in a thread of its own.
#include "harness/host/worker.h"

#include "harness/base/text.h"
#include "harness/host/device.h"
#include "harness/host/edges.h"
#include "harness/host/launches.h"
#include "harness/host/module.h"
#include "harness/runner/include/runner/runner.h"

#include <pthread.h>
#include <unistd.h>

typedef struct {
  const nf_device *device;
  nf_module module;
  bool is_concurrent;
  pthread_mutex_t turn; // to call a target that is not concurrent
  atomic_bool is_used;
} worker;

typedef struct {
  worker *worker;
  nf_mailbox *mailbox;
  nf_space space;
} lane;

// The CPU runner only ever serves one lane.
static nf_mailbox *runner_mailbox;

// The keeper passes the reply on, once it has started another worker.
static _Noreturn void exit_with(nf_mailbox *mailbox, nf_ending ending, const char *reason) {
  mailbox->reply.ending = ending;
  nf_copy_text(mailbox->reply.message, NF_MESSAGE_BYTES, reason);
  mailbox->has_last_words = true;
  _exit(1);
}

static void runner_stopped(bool unmodelled, const char *reason) {
  exit_with(runner_mailbox, unmodelled ? NF_ENDED_UNMODELLED : NF_ENDED_CRASH, reason);
}

static void runner_progressed(bool waits_for_others) {
  runner_mailbox->heartbeat++;
  runner_mailbox->waits_for_others = waits_for_others;
}

// A fault on a GPU lasts as long as the process.
static void require(lane *l, bool ok) {
  if (!ok)
    exit_with(l->mailbox, NF_ENDED_CRASH, nf_sprintf("CUDA error: %s", l->space.failure));
}

static nf_status call_target(lane *l, const nf_request *request, const nf_frame *frame) {
  worker *w = l->worker;
  nf_space *space = &l->space;
  require(l, w->device->upload(space, frame->size));
  if (!w->is_concurrent) { // it may use any stream, and keep scratch memory between calls
    require(l, w->device->wait_for_lane(space));
    pthread_mutex_lock(&w->turn);
  }
  l->mailbox->in_target = true;
  nf_status status = nf_module_call(&w->module, &request->spec, space->memory, space->stream,
                                    l->mailbox->reply.message);
  if (!w->is_concurrent) {
    require(l, w->device->wait_for_all(space));
    pthread_mutex_unlock(&w->turn);
  }
  require(l, w->device->download(space, frame->input_pad) && w->device->wait_for_lane(space));
  l->mailbox->in_target = false;
  return status;
}

static void serve_call(lane *l) {
  const nf_device *device = l->worker->device;
  const nf_request request = l->mailbox->request;
  const nf_frame frame = nf_frame_of(&request.spec);
  nf_reply *reply = &l->mailbox->reply;
  reply->input_changed = reply->had_company = false;
  reply->message[0] = '\0';
  if (!device->reserve(&l->space, frame.size)) {
    require(l, device->wait_for_lane(&l->space));
    reply->ending = NF_ENDED_OUT_OF_MEMORY;
    return;
  }
  if (device == &nf_cpu_device)
    nf_runner_seed(request.spec.schedule);
  reply->ending = nf_ending_of(call_target(l, &request, &frame));
  if (request.check_input)
    require(l, device->differs(&l->space, frame.input_pad, frame.size - frame.input_pad,
                               &reply->input_changed));
  reply->launches = nf_launches_take();
  if (device == &nf_cpu_device)
    nf_edges_collect(reply->edges);
  const char *doubt = nf_runner_doubt(&reply->is_in_doubt);
  if (doubt && (reply->is_in_doubt || reply->ending == NF_ENDED_OK))
    nf_copy_text(reply->message, NF_MESSAGE_BYTES, doubt);
}

static void *serve_lane(void *argument) {
  lane *l = argument;
  nf_mailbox *mailbox = l->mailbox;
  require(l, l->worker->device->attach(&l->space));
  for (;;) {
    uint32_t last = mailbox->answered.count;
    if (!nf_signal_wait(&mailbox->asked, last, 60))
      continue;
    if (mailbox->request.fresh && l->worker->is_used)
      _exit(0); // the next worker finds the call still open
    l->worker->is_used = true;
    mailbox->begun = last + 1;
    serve_call(l);
    nf_signal_set(&mailbox->answered, last + 1);
  }
  return NULL;
}

_Noreturn void nf_worker_run(nf_host_memory *memory, int fd) {
  static worker w = {.turn = PTHREAD_MUTEX_INITIALIZER};
  static lane lanes[NF_MAX_LANES];
  const nf_host_setup *setup = &memory->setup;
  nf_error *error = &memory->error;
  w.device = setup->device == NF_CPU ? &nf_cpu_device : &nf_cuda_device;
  runner_mailbox = &memory->mailboxes[0];
  nf_runner_set_hooks(
      (nf_runner_hooks){runner_stopped, runner_progressed, nf_launches_from_runner});
  bool ok = w.device->open(setup->device, error) && nf_module_load(&w.module, setup, error);
  if (ok && setup->watches_launches && setup->device != NF_CPU)
    nf_launches_subscribe(setup->toolkit);
  w.is_concurrent = w.module.target.flags & NF_CONCURRENT;
  for (int i = 0; ok && i < memory->lanes; i++) {
    nf_space space = {.shared_bytes = nf_lane_bytes(setup)};
    space.shared = nf_map_shared(fd, nf_lane_offset(setup, i), space.shared_bytes, error);
    lanes[i] = (lane){&w, &memory->mailboxes[i], space};
    pthread_t thread;
    ok = space.shared && (i == 0 || pthread_create(&thread, NULL, serve_lane, &lanes[i]) == 0 ||
                          nf_cannot_test(error, "cannot start a thread for each job"));
  }
  memory->state = ok ? NF_HOST_READY : NF_HOST_BROKEN;
  if (ok)
    serve_lane(&lanes[0]);
  _exit(1);
}
