// The worker: loads the target, and serves the channels. A concurrent target has a thread for each;
// any other is only ever called from the main thread, with the device idle.
#include "harness/execute/worker.h"

#include "harness/base/text.h"
#include "harness/execute/launches.h"
#include "harness/execute/measure.h"
#include "harness/execute/stages.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
  nf_mailbox *mailbox;
  nf_space space;
  nf_request request;
  nf_frame frame;
  nf_stages stages;
} channel;

static struct {
  const nf_device *device;
  const nf_backend *backend;
  const nf_worker_setup *setup;
  bool is_concurrent;
  atomic_bool is_used;
  _Atomic int starved; // calls in a row that ran out of memory
  channel channels[NF_MAX_CHANNELS];
} worker;

_Noreturn void nf_worker_exit(nf_mailbox *mailbox, nf_ending ending, const char *reason) {
  mailbox->reply.ending = ending;
  nf_copy_text(mailbox->reply.message, NF_MESSAGE_BYTES, reason);
  mailbox->has_replied = true;
  _exit(1);
}

// A fault on a GPU lasts as long as the process. It may be another channel's, or a sanitizer's to
// describe, so it is printed too.
static void require(channel *l, bool ok) {
  if (ok)
    return;
  const char *reason = nf_sprintf("%s error: %s", worker.device->name, l->space.failure);
  dprintf(STDERR_FILENO, "%s\n", reason);
  if (l->space.is_exact)
    _exit(1);
  nf_worker_exit(l->mailbox, NF_ENDED_CRASH, reason);
}

static void answer(channel *l) {
  worker.starved = l->mailbox->reply.ending == NF_ENDED_OUT_OF_MEMORY ? worker.starved + 1 : 0;
  l->mailbox->pinned_bytes = l->space.pinned_bytes;
  nf_signal_set(&l->mailbox->answered, l->mailbox->begun);
}

// Takes up the channel's call, and starts to copy or to generate its frame. False if it is answered
// already.
static bool begin(channel *l) {
  nf_mailbox *mailbox = l->mailbox;
  // The next worker finds the call still open. One that has no memory left may have leaked it.
  if ((mailbox->request.fresh && worker.is_used) || worker.starved > 64)
    raise(SIGKILL);
  worker.is_used = true;
  l->request = mailbox->request;
  l->frame = nf_frame_of(&l->request.spec);
  if (l->space.is_exact && worker.device == &nf_cuda_device)
    l->frame.size = l->frame.input +
                    nf_view_span(&l->request.spec.view) * nf_spec_format(&l->request.spec)->size;
  mailbox->begun = mailbox->answered.count + 1;
  mailbox->reply.input_changed = mailbox->reply.had_company = mailbox->reply.has_race = false;
  mailbox->reply.outputs = 0;
  mailbox->reply.message[0] = '\0';
  l->space.is_generated = l->request.series_calls > 0;
  if (!l->space.is_generated)
    l->stages.held_calls = 0;
  if (!worker.device->reserve(&l->space, l->frame.size * nf_max(l->request.series_calls, 1)) ||
      (l->space.is_generated &&
       !nf_stages_plan(&l->stages, &mailbox->series, worker.setup->index_type))) {
    require(l, worker.device->wait_for_channel(&l->space));
    l->stages.held_calls = 0;
    mailbox->reply.ending = NF_ENDED_OUT_OF_MEMORY;
    answer(l);
    return false;
  }
  require(l, l->space.is_generated ? nf_stages_generate(&l->stages)
                                   : worker.device->upload(&l->space, l->frame.size));
  return true;
}

// It stops at a call that has anything to say.
static void call_series(channel *l) {
  const nf_device *device = worker.device;
  nf_reply *reply = &l->mailbox->reply;
  char *const first = l->space.memory;
  const double start = nf_now();
  bool goes_on = true;
  l->mailbox->in_target = true;
  if (worker.backend->answers_in_channel)
    memset(l->space.shared, NF_POISON_BYTE, (size_t)l->frame.outputs_end);
  for (int left = l->request.series_calls; left-- > 0 && goes_on;
       l->space.memory += l->frame.size) {
    reply->ending = worker.backend->call(&l->request, &l->space, reply);
    if (l->space.memory == first)
      reply->launches = nf_launches_take(&reply->grids);
    goes_on = reply->ending == NF_ENDED_OK && !reply->message[0];
    if (!left || !goes_on || !l->request.overlaps)
      require(l,
              (worker.is_concurrent ? device->wait_for_channel : device->wait_for_all)(&l->space));
  }
  l->space.memory = first;
  reply->seconds = nf_now() - start;
  l->mailbox->in_target = false;
}

static void start_judging(channel *l) {
  if (l->space.is_generated)
    require(l, (!worker.backend->answers_in_channel ||
                worker.device->upload(&l->space, l->frame.outputs_end)) &&
                   nf_stages_judge(&l->stages, l->mailbox->reply.outputs));
}

// The outputs may still be on their way when this returns.
static void call_target(channel *l) {
  nf_launches_take(&(uint32_t){0}); // those of the stages
  if (l->space.is_generated) {
    call_series(l);
    return;
  }
  const nf_device *device = worker.device;
  nf_reply *reply = &l->mailbox->reply;
  const double start = nf_now();
  l->mailbox->in_target = true;
  nf_request once = l->request;
  once.timed_calls = 0;
  reply->ending = worker.backend->call(&once, &l->space, reply);
  if (!worker.is_concurrent) // it may use any stream, and keep scratch memory between calls
    require(l, device->wait_for_all(&l->space));
  if (!worker.backend->answers_in_channel)
    require(l, device->download(&l->space, l->frame.outputs_end));
  if (worker.is_concurrent)
    require(l, device->wait_for_channel(&l->space));
  reply->seconds = nf_now() - start;
  if (l->request.timed_calls && device->mark && reply->ending == NF_ENDED_OK)
    require(l, nf_time_calls(device, worker.backend, worker.is_concurrent, &l->request, &l->space,
                             reply));
  l->mailbox->in_target = false;
  reply->launches = nf_launches_take(&reply->grids);
}

static void finish(channel *l) {
  nf_reply *reply = &l->mailbox->reply;
  if (l->space.is_generated)
    require(l, nf_stages_collect(&l->stages, l->mailbox->call_reports));
  if (l->request.check_input)
    require(l, worker.device->differs(&l->space, l->frame.outputs_end,
                                      l->frame.size - l->frame.outputs_end, &reply->input_changed));
  if (l->request.measures_memory)
    nf_measure_memory(worker.device, reply->memory);
  answer(l);
}

static void *serve_one_channel(void *argument) {
  channel *l = argument;
  require(l, worker.device->attach(&l->space));
  for (;;) {
    if (nf_signal_wait(&l->mailbox->asked, l->mailbox->answered.count, 60) && begin(l)) {
      call_target(l);
      start_judging(l);
      finish(l);
    }
  }
  return NULL;
}

typedef struct {
  channel *channels[NF_MAX_CHANNELS];
  int count;
} batch;

static void begin_waiting_channels(const nf_worker_memory *memory, batch *b) {
  for (channel *l = worker.channels; l < worker.channels + memory->channels; l++)
    if (l->mailbox->asked.count != l->mailbox->begun && b->count < NF_MAX_CHANNELS && begin(l))
      b->channels[b->count++] = l;
}

// Each call's outputs come down during the next call. The series are judged together at the end,
// and meanwhile the channels that have their answers begin the next batch.
static batch serve_batch(const nf_worker_memory *memory, const batch *b) {
  channel *const *channels = b->channels, *last = channels[b->count - 1];
  require(last, worker.device->wait_for_all(&last->space));
  for (int i = 0; i < b->count; i++) {
    call_target(channels[i]);
    if (i > 0 && !channels[i - 1]->space.is_generated)
      finish(channels[i - 1]);
  }
  if (!last->space.is_generated) {
    require(last, worker.device->wait_for_channel(&last->space));
    finish(last);
  }
  batch judged = {0}, next = {0};
  for (int i = 0; i < b->count; i++)
    if (channels[i]->space.is_generated)
      start_judging(judged.channels[judged.count++] = channels[i]);
  for (int i = 0; i < judged.count; i++) {
    finish(judged.channels[i]);
    begin_waiting_channels(memory, &next);
  }
  return next;
}

static _Noreturn void serve_all_channels(nf_worker_memory *memory) {
  for (int i = 0; i < memory->channels; i++)
    require(&worker.channels[i], worker.device->attach(&worker.channels[i].space));
  for (batch b = {0};;) {
    const uint32_t rung = memory->doorbell.count;
    begin_waiting_channels(memory, &b);
    if (b.count)
      b = serve_batch(memory, &b);
    else
      nf_signal_wait(&memory->doorbell, rung, 60);
  }
}

_Noreturn void nf_worker_run(nf_worker_memory *memory, const nf_backend *backend) {
  const nf_worker_setup *setup = &memory->setup;
  nf_error *error = &memory->error;
  worker.backend = backend;
  worker.setup = setup;
  worker.device = nf_device_of(setup->device);
  bool ok = worker.device->open(setup->device, error) &&
            backend->load(memory, &worker.is_concurrent, error) &&
            (!*setup->stages || worker.device->load_stages(setup->stages, error));
  if (ok && setup->watches_launches && nf_is_cuda(setup->device) && !setup->is_sanitized)
    nf_launches_subscribe(setup->toolkit);
  for (int i = 0; ok && i < memory->channels; i++) {
    nf_space space = {.shared_bytes = nf_channel_bytes(setup), .is_exact = setup->is_sanitized};
    space.shared =
        nf_map_shared(NF_FIRST_FD, nf_channel_offset(setup, i), space.shared_bytes, error);
    channel *l = &worker.channels[i];
    *l = (channel){&memory->mailboxes[i], space, .stages = {worker.device, &l->space, &l->request}};
    pthread_t thread;
    ok = space.shared && (i == 0 || !worker.is_concurrent ||
                          pthread_create(&thread, NULL, serve_one_channel, l) == 0 ||
                          nf_cannot_test(error, "cannot start a thread for each job"));
  }
  memory->state = ok ? NF_WORKER_READY : NF_WORKER_BROKEN;
  if (ok && worker.is_concurrent)
    serve_one_channel(&worker.channels[0]);
  else if (ok)
    serve_all_channels(memory);
  _exit(1);
}

static void *watch_lifeline(void *unused) {
  char byte;
  if (TEMP_FAILURE_RETRY(read(NF_LIFELINE_FD, &byte, 1)) == 0)
    raise(SIGKILL);
  return unused;
}

_Noreturn void nf_worker_launched(const nf_backend *backend) {
  static nf_error error;
  nf_worker_memory *memory = nf_map_shared(NF_FIRST_FD, 0, sizeof *memory, &error);
  pthread_t thread;
  fcntl(NF_FIRST_FD, F_SETFD, FD_CLOEXEC);
  if (memory && pthread_create(&thread, NULL, watch_lifeline, NULL) == 0)
    nf_worker_run(memory, backend);
  dprintf(STDERR_FILENO, "the worker cannot start: %s\n", error.text);
  _exit(1);
}
