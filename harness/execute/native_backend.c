// The backend for compiled targets. On the CPU, it sets up the CPU runner and ASan for each call.
#include "harness/base/text.h"
#include "harness/execute/comparisons.h"
#include "harness/execute/crash_site.h"
#include "harness/execute/module.h"
#include "harness/execute/watch.h"
#include "harness/execute/worker.h"
#include "harness/runner/runtime/device.h"

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

static nf_module module;

static bool load(nf_worker_memory *memory, bool *is_concurrent, nf_error *error) {
  nf_watch_runner(memory);
  const bool ok = nf_module_load(&module, &memory->setup, error);
  module.bound = module.device == NF_CPU ? nf_ptx_bound : NULL;
  nf_watch_for_crashes(memory);
  *is_concurrent = module.target.flags & NF_CONCURRENT && module.device != NF_CPU;
  return ok;
}

// Applies `mark` to the padding before and after each input.
static void mark_pads(const nf_spec *spec, char *memory,
                      void (*mark)(const volatile void *, size_t)) {
  nf_arguments a;
  nf_place_arguments(spec, module.setup, &a);
  int64_t at = nf_frame_of(spec).outputs_end;
  for (int is_x = 0; is_x < 2; is_x++) { // which comes last in the frame
    for (const nf_tensor *t = a.tensors; t < a.tensors + a.tensor_count; t++) {
      if (t->is_output || (t->part == 0) != is_x)
        continue;
      mark(memory + at, (size_t)(t->start - at));
      at = t->start + t->bytes;
    }
  }
  mark(memory + at, (size_t)(nf_frame_of(spec).size - at));
}

static nf_ending call_module(const nf_request *request, const nf_space *space, nf_reply *reply) {
  const nf_spec *spec = &request->spec;
  char *memory = space->memory;
  nf_watch_call(request, space);
  char *lent = nf_ptx_map_frame(memory, (uint64_t)nf_frame_of(spec).size);
  const nf_ending ending = nf_module_call(&module, spec, lent, NULL, reply->message);
  nf_comparisons_collect(reply);
  nf_finish_watched_call(request, memory, ending, true, reply);
  return ending;
}

static nf_ending call(const nf_request *request, nf_space *space, nf_reply *reply) {
  const nf_spec *spec = &request->spec;
  if (module.device != NF_CPU)
    return nf_module_call(&module, spec, space->memory, space->stream, reply->message);
  const bool has_asan = space->is_exact && __asan_poison_memory_region;
  if (has_asan)
    mark_pads(spec, space->memory, __asan_poison_memory_region);
  const nf_ending ending = call_module(request, space, reply);
  if (has_asan)
    mark_pads(spec, space->memory, __asan_unpoison_memory_region);
  return ending;
}

const nf_backend nf_native_backend = {load, call};
