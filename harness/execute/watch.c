#include "harness/execute/watch.h"

#include "harness/base/text.h"
#include "harness/execute/edges.h"
#include "harness/execute/launches.h"
#include "harness/execute/worker.h"
#include "harness/runner/trace/diagnosis.h"
#include "harness/runner/trace/tracer.h"

static nf_mailbox *runner_mailbox;
static nf_worker_memory *shared;
static nf_bits winner; // before the call
static bool traces;

// Writes the diagnosis to shared memory, and releases it.
static void answer(json_t *diagnosis) {
  const size_t size = diagnosis ? json_dumpb(diagnosis, shared->answer, NF_ANSWER_BYTES, 0) : 0;
  shared->answer[size < NF_ANSWER_BYTES ? size : 0] = '\0';
  json_decref(diagnosis);
}

static void runner_stopped(bool unmodelled, const char *reason) {
  if (nf_ptx_tracer && !unmodelled)
    answer(nf_diagnosis_of_fault(reason));
  nf_worker_exit(runner_mailbox, unmodelled ? NF_ENDED_UNMODELLED : NF_ENDED_CRASH, reason);
}

static void runner_progressed(bool waits_for_others) {
  runner_mailbox->heartbeat++;
  runner_mailbox->waits_for_others = waits_for_others;
}

void nf_watch_runner(nf_worker_memory *memory) {
  shared = memory;
  runner_mailbox = &memory->mailboxes[0];
  nf_runner_set_hooks(
      (nf_runner_hooks){runner_stopped, runner_progressed, nf_launches_from_runner});
}

void nf_watch_call(const nf_request *request, const char *frame) {
  const nf_spec *spec = &request->spec;
  const nf_frame at = nf_frame_of(spec);
  const nf_trace_query *q = &shared->question;
  const bool has_ptx = nf_ptx_units || shared->setup.is_triton; // Triton loads PTX lazily
  traces = request->wants_diagnosis && !request->checks_races && has_ptx;
  winner = traces && q->winner >= 0 ? nf_load(nf_spec_format(spec)->size, frame + q->winner, 0) : 0;
  const nf_race_watch watch = {(const u8 *)frame + at.outputs_end, (u64)(at.size - at.outputs_end)};
  nf_runner_seed(spec->schedule);
  nf_ptx_watch_races(request->checks_races && has_ptx ? &watch : NULL);
  if (traces)
    nf_trace_begin();
}

void nf_finish_watched_call(const nf_request *request, const char *frame, nf_ending ending,
                            bool is_all_traced, nf_reply *reply) {
  nf_trace_end();
  nf_edges_collect(reply->edges);
  const nf_race *race = ending == NF_ENDED_OK ? nf_ptx_race() : NULL;
  reply->has_race = race != NULL;
  if (race)
    nf_copy_text(reply->message, NF_MESSAGE_BYTES, race->text);
  if (request->wants_diagnosis)
    answer(race ? nf_diagnosis_of_race(race)
           : traces && is_all_traced
               ? nf_diagnosis_of_result(&shared->question, &request->spec, frame, winner)
               : NULL);
}
