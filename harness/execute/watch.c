#include "harness/execute/watch.h"

#include "harness/base/files.h"
#include "harness/base/text.h"
#include "harness/execute/edges.h"
#include "harness/execute/host_lines.h"
#include "harness/execute/launches.h"
#include "harness/execute/worker.h"
#include "harness/runner/lockstep/lockstep.h"
#include "harness/runner/symbolic/executor.h"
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
  if (traces && !unmodelled)
    answer(json_pack("{so*}", "result", nf_diagnosis_of_fault(reason)));
  nf_worker_exit(runner_mailbox, unmodelled ? NF_ENDED_UNMODELLED : NF_ENDED_CRASH, reason);
}

static void runner_progressed(bool waits_for_others) {
  runner_mailbox->heartbeat++;
  runner_mailbox->waits_for_others = waits_for_others;
}

void nf_watch_runner(nf_worker_memory *memory) {
  char *folder = nf_own_path("runner");
  nf_copy_text(nf_ptx_runner_folder, sizeof nf_ptx_runner_folder, folder);
  free(folder);
  shared = memory;
  runner_mailbox = &memory->mailboxes[0];
  nf_runner_seed(runner_mailbox->request.spec.schedule); // the target may ask as it loads
  nf_runner_set_hooks(
      (nf_runner_hooks){runner_stopped, runner_progressed, nf_launches_from_runner});
}

static void begin_symbolic(const nf_spec *spec, const nf_space *space) {
  nf_arguments a;
  nf_symbolic_call call = {.length = nf_view_length(&spec->view)};
  nf_place_arguments(spec, &shared->setup, &a);
  for (const nf_tensor *t = a.tensors; t < a.tensors + a.tensor_count; t++) {
    nf_elements *role = t == a.tensors + NF_VALUE_TENSOR                           ? &call.value
                        : t == a.tensors + NF_INDEX_TENSOR                         ? &call.index
                        : t == a.tensors + NF_X_TENSOR                             ? &call.x
                        : nf_is_of_indices(&nf_ops[spec->op]->extras[t->part - 1]) ? &call.offsets
                                                                                   : &call.partners;
    *role =
        (nf_elements){(const u8 *)space->memory + t->start,
                      t->bytes ? nf_view_count(&t->view) : 0,
                      t->bytes,
                      nf_formats[t->dtype].size,
                      t->part > 0 || (nf_view_reduces_last(&t->view) && !nf_view_layout(&t->view)),
                      t->view};
  }
  nf_symbolic_begin(&call, nf_symbolic_result_in(space->shared, space->shared_bytes));
}

void nf_watch_call(const nf_request *request, const nf_space *space) {
  const char *frame = space->memory;
  const nf_spec *spec = &request->spec;
  const nf_trace_query *q = &shared->question;
  const bool has_ptx = nf_ptx_units || shared->setup.has_torch_on_runner; // it may load later
  traces = request->wants_trace && has_ptx;
  winner = traces && q->winner >= 0 ? nf_load(nf_spec_format(spec)->size, frame + q->winner, 0) : 0;
  nf_runner_seed(spec->schedule);
  const bool in_lockstep = request->allows_lockstep && !request->checks_races && !traces &&
                           __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  nf_ptx_watch(&(nf_watch){request->checks_races && has_ptx, .host_line = nf_host_line,
                           in_lockstep ? nf_prepare_lockstep : NULL});
  if (traces)
    nf_trace_begin();
  if (request->is_symbolic)
    begin_symbolic(spec, space);
}

void nf_finish_watched_call(const nf_request *request, const char *frame, nf_ending ending,
                            bool is_all_traced, nf_reply *reply) {
  if (request->is_symbolic)
    nf_symbolic_end();
  nf_trace_end();
  nf_ptx_end_watch();
  nf_edges_collect(reply->edges);
  reply->uses_tf32 = nf_has_multiplied_tf32;
  reply->knows_device = nf_runner_answered_multiprocessors() > 0;
  const nf_notice *notices[NF_MOST_NOTICES];
  reply->notices.count = ending == NF_ENDED_OK ? nf_ptx_notices(notices, NF_MOST_NOTICES) : 0;
  for (int i = 0; i < reply->notices.count; i++) {
    reply->notices.items[i].kind = notices[i]->is_race ? NF_RACE : NF_READ_OUTSIDE;
    nf_copy_text(reply->notices.items[i].text, sizeof notices[i]->text, notices[i]->text);
  }
  if (!request->wants_diagnosis)
    return;
  json_t *places = json_array();
  for (int i = 0; i < reply->notices.count; i++) {
    json_t *place = nf_diagnosis_of_notice(notices[i]);
    json_array_append_new(places, place ? place : json_null());
  }
  answer(json_pack("{soso*}", "notices", places, "result",
                   traces && is_all_traced
                       ? nf_diagnosis_of_result(&shared->question, &request->spec, frame, winner)
                       : NULL));
}
