// The guest for compiled targets: a module, and around it the CPU runner and ASan.
#include "harness/base/text.h"
#include "harness/host/crash_site.h"
#include "harness/host/edges.h"
#include "harness/host/launches.h"
#include "harness/host/module.h"
#include "harness/host/worker.h"
#include "harness/runner/ptx/runtime/device.h"

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

static nf_module module;
static nf_mailbox *runner_mailbox; // the CPU runner only ever serves one lane

static void runner_stopped(bool unmodelled, const char *reason) {
  nf_worker_exit(runner_mailbox, unmodelled ? NF_ENDED_UNMODELLED : NF_ENDED_CRASH, reason);
}

static void runner_progressed(bool waits_for_others) {
  runner_mailbox->heartbeat++;
  runner_mailbox->waits_for_others = waits_for_others;
}

static bool load(nf_host_memory *memory, bool *is_concurrent, nf_error *error) {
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

static nf_ending call(const nf_request *request, const nf_space *space, nf_reply *reply) {
  const nf_spec *spec = &request->spec;
  if (module.device != NF_CPU)
    return nf_ending_of(
        nf_module_call(&module, spec, space->memory, space->stream, reply->message));
  const bool has_asan = space->is_exact && __asan_poison_memory_region;
  nf_runner_seed(spec->schedule);
  if (has_asan)
    mark_pads(spec, space->memory, __asan_poison_memory_region);
  char *seen = nf_ptx_lend(space->memory, (uint64_t)nf_frame_of(spec).size);
  const nf_ending ending = nf_ending_of(nf_module_call(&module, spec, seen, NULL, reply->message));
  if (has_asan)
    mark_pads(spec, space->memory, __asan_unpoison_memory_region);
  nf_edges_collect(reply->edges);
  const char *doubt = nf_runner_doubt(&reply->is_in_doubt);
  if (doubt && (reply->is_in_doubt || ending == NF_ENDED_OK))
    nf_copy_text(reply->message, NF_MESSAGE_BYTES, doubt);
  return ending;
}

const nf_guest nf_native_guest = {load, call};
