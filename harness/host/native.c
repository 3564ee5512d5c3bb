// The guest for compiled targets: a module, and around it the CPU runner and ASan.
#include "harness/base/text.h"
#include "harness/host/comparisons.h"
#include "harness/host/crash_site.h"
#include "harness/host/edges.h"
#include "harness/host/launches.h"
#include "harness/host/module.h"
#include "harness/host/worker.h"
#include "harness/runner/ptx/runtime/device.h"
#include "harness/story/story.h"
#include "harness/trace/tracer.h"

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

static nf_module module;
static nf_mailbox *runner_mailbox; // the CPU runner only ever serves one lane
static nf_host_memory *shared;

// Takes over the story.
static void answer(json_t *story) {
  const size_t size = story ? json_dumpb(story, shared->answer, NF_ANSWER_BYTES, 0) : 0;
  shared->answer[size < NF_ANSWER_BYTES ? size : 0] = '\0';
  json_decref(story);
}

static void runner_stopped(bool unmodelled, const char *reason) {
  if (nf_ptx_tracer && !unmodelled)
    answer(nf_story_of_fault(reason));
  nf_worker_exit(runner_mailbox, unmodelled ? NF_ENDED_UNMODELLED : NF_ENDED_CRASH, reason);
}

static void runner_progressed(bool waits_for_others) {
  runner_mailbox->heartbeat++;
  runner_mailbox->waits_for_others = waits_for_others;
}

static bool load(nf_host_memory *memory, bool *is_concurrent, nf_error *error) {
  shared = memory;
  runner_mailbox = &memory->mailboxes[0];
  nf_runner_set_hooks(
      (nf_runner_hooks){runner_stopped, runner_progressed, nf_launches_from_runner});
  const bool ok = nf_module_load(&module, &memory->setup, error);
  nf_watch_for_crashes(memory);
  *is_concurrent = module.target.flags & NF_CONCURRENT && module.device != NF_CPU;
  return ok;
}

// Before and after the input.
static void mark_pads(const nf_spec *spec, char *memory,
                      void (*mark)(const volatile void *, size_t)) {
  const nf_frame at = nf_frame_of(spec);
  const int64_t end = at.input + nf_view_span(&spec->view) * nf_spec_format(spec)->size;
  mark(memory + at.input_pad, NF_PAD_BYTES);
  mark(memory + end, (size_t)(at.size - end));
}

static nf_ending call_on_cpu(const nf_request *request, char *memory, nf_reply *reply) {
  const nf_spec *spec = &request->spec;
  const nf_frame at = nf_frame_of(spec);
  const nf_inquiry *q = &shared->question;
  const bool traces = request->asks && !request->checks_races && nf_ptx_units;
  const nf_bits winner =
      traces && q->winner >= 0 ? nf_load(nf_spec_format(spec)->size, memory + q->winner, 0) : 0;
  const nf_race_watch watch = {(u8 *)memory + at.outputs_end, (u64)(at.size - at.outputs_end)};
  nf_ptx_watch_races(request->checks_races && nf_ptx_units ? &watch : NULL);
  if (traces)
    nf_trace_begin();
  const nf_ending ending =
      nf_module_call(&module, spec, nf_ptx_lend(memory, (uint64_t)at.size), NULL, reply->message);
  nf_trace_end();
  nf_comparisons_collect(reply);
  const nf_race *race = ending == NF_ENDED_OK ? nf_ptx_race() : NULL;
  reply->has_race = race != NULL;
  if (race)
    nf_copy_text(reply->message, NF_MESSAGE_BYTES, race->text);
  if (request->asks)
    answer(race     ? nf_story_of_race(race)
           : traces ? nf_story_of_result(q, spec, memory, winner)
                    : NULL);
  return ending;
}

static nf_ending call(const nf_request *request, const nf_space *space, nf_reply *reply) {
  const nf_spec *spec = &request->spec;
  if (module.device != NF_CPU)
    return nf_module_call(&module, spec, space->memory, space->stream, reply->message);
  const bool has_asan = space->is_exact && __asan_poison_memory_region;
  nf_runner_seed(spec->schedule);
  if (has_asan)
    mark_pads(spec, space->memory, __asan_poison_memory_region);
  const nf_ending ending = call_on_cpu(request, space->memory, reply);
  if (has_asan)
    mark_pads(spec, space->memory, __asan_unpoison_memory_region);
  nf_edges_collect(reply->edges);
  const char *doubt = nf_runner_doubt(&reply->is_in_doubt);
  if (doubt && (reply->is_in_doubt || ending == NF_ENDED_OK))
    nf_copy_text(reply->message, NF_MESSAGE_BYTES, doubt);
  return ending;
}

const nf_guest nf_native_guest = {load, call};
