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
  _Atomic int oom_calls; // calls in a row that ran out of memory
  channel channels[NF_MAX_CHANNELS];
} worker;

_Noreturn void nf_worker_exit(nf_mailbox *mailbox, nf_ending ending, const char *reason) {
  mailbox->reply.ending = ending;
  nf_copy_text(mailbox->reply.message, NF_MESSAGE_BYTES, reason);
  mailbox->has_replied = true;
  _exit(1);
}

// A GPU fault is sticky, so the worker exits. Another channel may have caused it, or a sanitizer
// may describe it better, so it is printed too.
static void require(channel *c, bool ok) {
  if (ok)
    return;
  const char *reason = nf_sprintf("%s error: %s", worker.device->name, c->space.failure);
  dprintf(STDERR_FILENO, "%s\n", reason);
  if (c->space.is_exact)
    _exit(1);
  nf_worker_exit(c->mailbox, NF_ENDED_CRASH, reason);
}

__attribute__((weak)) void nanfuzz_note_libraries(void); // where what it reads is logged

static void answer(channel *c) {
  if (nanfuzz_note_libraries)
    nanfuzz_note_libraries();
  worker.oom_calls = c->mailbox->reply.ending == NF_ENDED_OUT_OF_MEMORY ? worker.oom_calls + 1 : 0;
  c->mailbox->pinned_bytes = c->space.pinned_bytes;
  nf_signal_set(&c->mailbox->answered, c->mailbox->begun);
}

static bool has_generated_signature(const channel *c) {
  return c->space.is_generated && nf_is_arithmetic(c->request.spec.op);
}

static bool plan(channel *c) {
  return has_generated_signature(c)
             ? nf_stages_plan_inputs(&c->stages, &c->mailbox->inputs)
             : nf_stages_plan(&c->stages, &c->mailbox->series, worker.setup->index_type);
}

// Begins the channel's call, and starts to upload or generate its inputs. False if the call has
// already been answered, for lack of memory.
static bool begin(channel *c) {
  nf_mailbox *mailbox = c->mailbox;
  // A new worker will find the call still open. One that keeps running out of memory may leak.
  // A target may keep what it has learnt of the CPU runner's device, so another needs a new worker.
  const int known = nf_runner_answered_multiprocessors();
  if ((mailbox->request.fresh && worker.is_used) || worker.oom_calls > 64 ||
      (known && known != nf_multiprocessors_in(mailbox->request.spec.schedule)))
    raise(SIGKILL);
  worker.is_used = true;
  c->request = mailbox->request;
  c->frame = nf_frame_of(&c->request.spec);
  if (c->space.is_exact && worker.device == &nf_cuda_device && !nf_first_part(&c->request.spec))
    c->frame.size = c->frame.input +
                    nf_view_span(&c->request.spec.view) * nf_spec_format(&c->request.spec)->size;
  mailbox->begun = mailbox->answered.count + 1;
  mailbox->reply.input_changed = mailbox->reply.was_concurrent = false;
  mailbox->reply.notices.count = 0;
  mailbox->reply.outputs = 0;
  mailbox->reply.message[0] = '\0';
  c->space.is_generated = c->request.series_calls > 0;
  if (!c->space.is_generated)
    c->stages.held_calls = 0;
  if (!worker.device->reserve(&c->space, c->frame.size * nf_max(c->request.series_calls, 1)) ||
      (c->space.is_generated && !plan(c))) {
    require(c, worker.device->wait_for_channel(&c->space));
    c->stages.held_calls = 0;
    mailbox->reply.ending = NF_ENDED_OUT_OF_MEMORY;
    answer(c);
    return false;
  }
  require(c, has_generated_signature(c) ? nf_stages_generate_inputs(&c->stages)
             : c->space.is_generated    ? nf_stages_generate(&c->stages)
                                        : worker.device->upload(&c->space, c->frame.size));
  return true;
}

// Stops at the first call that fails or leaves a message.
static void call_series(channel *c) {
  const nf_device *device = worker.device;
  nf_reply *reply = &c->mailbox->reply;
  char *const first = c->space.memory;
  if (has_generated_signature(c))
    worker.backend->keep_inputs(&c->request, &c->space);
  else if (worker.backend->answers_in_channel)
    memset(c->space.shared, NF_POISON_BYTE, (size_t)c->frame.outputs_end);
  const double start = nf_now();
  bool goes_on = true;
  c->mailbox->in_target = true;
  for (int left = c->request.series_calls; left-- > 0 && goes_on;
       c->space.memory += c->frame.size) {
    reply->ending = worker.backend->call(&c->request, &c->space, reply);
    if (c->space.memory == first)
      nf_launches_take(reply);
    goes_on = reply->ending == NF_ENDED_OK && !reply->message[0];
    if (!left || !goes_on || !c->request.overlaps)
      require(c,
              (worker.is_concurrent ? device->wait_for_channel : device->wait_for_all)(&c->space));
  }
  c->space.memory = first;
  reply->seconds = nf_now() - start;
  c->mailbox->in_target = false;
  if (has_generated_signature(c))
    worker.backend->judge(&c->stages.inputs, nf_stages_blank_report(&c->stages));
}

static void start_judging(channel *c) {
  if (c->space.is_generated && !has_generated_signature(c))
    require(c, (!worker.backend->answers_in_channel ||
                worker.device->upload(&c->space, c->frame.outputs_end)) &&
                   nf_stages_judge(&c->stages, c->mailbox->reply.outputs));
}

// The outputs may still be on their way when this returns.
static void call_target(channel *c) {
  nf_launches_discard(); // those of nanfuzz's own kernels
  if (c->space.is_generated) {
    call_series(c);
    return;
  }
  const nf_device *device = worker.device;
  nf_reply *reply = &c->mailbox->reply;
  const double start = nf_now();
  c->mailbox->in_target = true;
  nf_request once = c->request;
  once.timed_calls = 0;
  reply->ending = worker.backend->call(&once, &c->space, reply);
  if (!worker.is_concurrent) // it may use any stream, and keep scratch memory between calls
    require(c, device->wait_for_all(&c->space));
  if (!worker.backend->answers_in_channel)
    require(c, device->download(&c->space, c->frame.outputs_end));
  if (worker.is_concurrent)
    require(c, device->wait_for_channel(&c->space));
  reply->seconds = nf_now() - start;
  if (c->request.timed_calls && device->record_event && reply->ending == NF_ENDED_OK)
    require(c, nf_time_calls(device, worker.backend, worker.is_concurrent, &c->request, &c->space,
                             reply));
  c->mailbox->in_target = false;
  nf_launches_take(reply);
}

static void finish(channel *c) {
  nf_reply *reply = &c->mailbox->reply;
  if (c->space.is_generated)
    require(c, nf_stages_collect(&c->stages, c->mailbox->call_reports));
  if (c->request.check_input)
    require(c, worker.device->differs(&c->space, c->frame.outputs_end,
                                      c->frame.size - c->frame.outputs_end, &reply->input_changed));
  if (c->request.measures_memory)
    nf_measure_memory(worker.device, reply->memory);
  answer(c);
}

static void *serve_one_channel(void *argument) {
  channel *c = argument;
  require(c, worker.device->attach(&c->space));
  for (;;) {
    if (nf_signal_wait(&c->mailbox->asked, c->mailbox->answered.count, 60) && begin(c)) {
      call_target(c);
      start_judging(c);
      finish(c);
    }
  }
  return NULL;
}

typedef struct {
  channel *channels[NF_MAX_CHANNELS];
  int count;
} batch;

static void begin_waiting_channels(const nf_worker_memory *memory, batch *b) {
  for (channel *c = worker.channels; c < worker.channels + memory->channels; c++)
    if (c->mailbox->asked.count != c->mailbox->begun && b->count < NF_MAX_CHANNELS && begin(c))
      b->channels[b->count++] = c;
}

// Each call's outputs are downloaded during the next call. Series are judged together at the end,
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
  nf_signature_keep(&setup->signature);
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
    channel *c = &worker.channels[i];
    *c = (channel){&memory->mailboxes[i], space, .stages = {worker.device, &c->space, &c->request}};
    pthread_t thread;
    ok = space.shared && (i == 0 || !worker.is_concurrent ||
                          pthread_create(&thread, NULL, serve_one_channel, c) == 0 ||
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
