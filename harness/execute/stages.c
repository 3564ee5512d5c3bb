#include "harness/execute/stages.h"

#include "harness/execute/task_plan.h"

enum { MOST_BLOCKS = 4096, PAGE = 4096 };

static bool check(nf_stages *s, const nf_space *space, bool ok) {
  s->frames->failure = ok ? s->frames->failure : space->failure;
  return ok;
}

// With is_exact, nothing is pinned. A small upload is fastest from pageable memory.
static bool open_scratch(nf_stages *s) {
  const int64_t bytes = nf_round_up(sizeof(nf_workspace), PAGE);
  s->scratch = (nf_space){(char *)&s->workspace, 2 * s->frames->shared_bytes, .is_exact = true};
  if (!check(s, &s->scratch, s->device->attach(&s->scratch)))
    return false;
  s->readback = (nf_space){aligned_alloc(PAGE, (size_t)bytes), bytes};
  s->scratch.stream = s->readback.stream = s->frames->stream;
  return s->readback.shared != NULL;
}

// Allocating stalls every stream, so this takes more than is needed.
static bool reserve_scratch(nf_stages *s, int64_t bytes) {
  return (s->readback.shared || open_scratch(s)) &&
         (bytes <= s->scratch.capacity ||
          check(s, &s->scratch,
                s->device->reserve(&s->scratch, nf_round_up(bytes + bytes / 2, 4 << 20))));
}

static bool has_held_shape(const nf_stages *s) {
  const nf_spec *a = &s->request->spec, *b = &s->held_spec;
  return s->request->series_calls <= s->held_calls && a->op == b->op && a->dtype == b->dtype &&
         memcmp(&a->view, &b->view, sizeof a->view) == 0;
}

bool nf_stages_plan(nf_stages *s, const nf_series *series, nf_index_type index_type) {
  const int calls = s->request->series_calls;
  nf_task t = nf_task_of(&s->request->spec, series, index_type);
  t.earlier_first = s->workspace.task.series.pattern.suite_slices.first;
  t.moves_suite_slices = has_held_shape(s) && nf_task_follows(&t, &s->workspace.task);
  s->workspace.task = t;
  s->held_calls = 0;
  for (int call = 0; call < calls; call++)
    s->workspace.call_reports[call] = (nf_call_report){
        .generated = s->request->secret + (t.moves_suite_slices ? s->held_sums[call] : 0)};
  return reserve_scratch(s, (int64_t)sizeof(nf_workspace) + calls * nf_task_scratch(&t));
}

static bool launch_pass(nf_stages *s, nf_stage stage, int pass, int64_t threads) {
  const int calls = s->request->series_calls;
  const int64_t blocks = (threads + NF_BLOCK_THREADS - 1) / NF_BLOCK_THREADS;
  return s->device->launch(s->frames,
                           &(nf_stage_launch){stage, (unsigned)nf_min(blocks, MOST_BLOCKS / calls),
                                              (unsigned)calls, (nf_workspace *)s->scratch.memory,
                                              s->frames->memory, s->scratch.capacity,
                                              calls * nf_frame_of(&s->request->spec).size, pass});
}

static bool launch(nf_stages *s, nf_stage stage, int64_t threads) {
  return launch_pass(s, stage, 0, threads);
}

static int64_t workspace_bytes(const nf_stages *s) {
  return (const char *)&s->workspace.call_reports[s->request->series_calls] -
         (const char *)&s->workspace;
}

// Enough threads for the part of the frame that is outside the gapless input.
static int64_t for_margin(const nf_task *t) {
  return (t->frame_bytes - (t->dense_end - t->dense)) / 256;
}

bool nf_stages_generate(nf_stages *s) {
  const nf_task *t = &s->workspace.task;
  const int64_t units = t->rows * t->units;
  if (!check(s, &s->scratch, s->device->upload(&s->scratch, workspace_bytes(s))))
    return false;
  if (t->moves_suite_slices)
    return launch(s, NF_MOVE_SUITE_SLICES, t->rows);
  if (t->has_one_background)
    return launch(s, NF_PREPARE, for_margin(t)) &&
           launch(s, NF_GENERATE_BACKGROUND, (t->dense_end - t->dense) / 64) &&
           launch(s, NF_MOVE_SUITE_SLICES, t->rows);
  return launch(s, NF_PREPARE, nf_max(units, for_margin(t))) &&
         (t->of_unit.tiles ? launch(s, NF_GENERATE_TILES, units * t->of_unit.tiles * NF_WARP_LANES)
                           : launch(s, NF_GENERATE_UNITS, units)) &&
         (!t->extra_count || launch(s, NF_GENERATE_EXTRAS, (t->input - t->outputs_end) / 16));
}

bool nf_stages_plan_inputs(nf_stages *s, const nf_input_task *task) {
  s->inputs = *task;
  s->held_calls = 0;
  return reserve_scratch(s, sizeof *task);
}

bool nf_stages_generate_inputs(nf_stages *s) {
  const int64_t threads = nf_frame_of(&s->request->spec).size / 64;
  return check(s, &s->scratch, s->device->upload(&s->scratch, sizeof s->inputs)) &&
         launch_pass(s, NF_GENERATE_INPUTS, NF_POISON_OUTPUTS, threads) &&
         launch_pass(s, NF_GENERATE_INPUTS, NF_WRITE_INPUTS, threads);
}

nf_call_report *nf_stages_blank_report(nf_stages *s) {
  nf_call_report *report = ((nf_workspace *)s->readback.shared)->call_reports;
  *report = (nf_call_report){.generated = s->request->secret};
  return report;
}

static nf_stage summarizer_of(const nf_task *t) {
  const nf_contract *c = &t->series.contract;
  return t->kind > NF_PREFIXES || t->x.step != 1 || c->by_magnitude ||
                 nf_may_flush(&(nf_slice){c, &t->format})
             ? NF_SUMMARIZE_SETS
             : NF_SUMMARIZE_SLICES;
}

// The last kernel also checksums the inputs, which needs at least this many threads.
static int64_t for_checksum(const nf_task *t) {
  return nf_max(t->sums_in_tiles ? 0 : t->frame_bytes / 4096, for_margin(t));
}

static bool judge_sets(nf_stages *s) {
  const nf_task *t = &s->workspace.task;
  const bool is_scan = t->kind == NF_PREFIXES;
  const int64_t sets = is_scan ? t->rows : t->outputs, tiles = t->of_members.tiles,
                for_tiles = sets * tiles * NF_WARP_LANES,
                for_verdicts = is_scan                ? nf_max(for_tiles, sets)
                               : tiles > NF_FEW_TILES ? sets * NF_WARP_LANES
                                                      : sets;
  if (t->knows_positions)
    return launch(s, NF_JUDGE_SUITE_SLICES, nf_max(sets, for_checksum(t)));
  return (tiles <= is_scan || launch(s, summarizer_of(t), for_tiles)) &&
         launch(s, is_scan ? NF_JUDGE_PREFIXES : NF_JUDGE_SETS,
                nf_max(for_verdicts, for_checksum(t)));
}

static bool judge_rows(nf_stages *s) {
  const nf_task *t = &s->workspace.task;
  const nf_stage stage = t->kind == NF_SHARES ? NF_JUDGE_SHARES : NF_JUDGE_RANKINGS;
  const int64_t tiles = t->of_members.tiles, threads = t->rows * nf_max(tiles * NF_WARP_LANES, 1);
  const int last = NF_ROW_PASSES_IN_ALL - 1;
  bool ok = !nf_row_scratch(t) || launch(s, NF_CLEAR_SCRATCH, nf_row_scratch(t) / 8);
  for (int pass = 0; ok && tiles > 1 && pass < last; pass++)
    ok = launch_pass(s, stage, pass, threads);
  return ok && launch_pass(s, stage, last, nf_max(threads, for_checksum(t)));
}

// The task is uploaded again, since the target may have written over it.
bool nf_stages_judge(nf_stages *s, unsigned outputs) {
  nf_task *t = &s->workspace.task;
  t->series.outputs &= outputs ? outputs : NF_BOTH_OUTPUTS;
  s->readback.memory = s->scratch.memory;
  return check(s, &s->scratch, s->device->upload(&s->scratch, sizeof *t)) &&
         (nf_is_of_rows(t->kind) ? judge_rows(s) : judge_sets(s)) &&
         check(s, &s->readback, s->device->download(&s->readback, workspace_bytes(s)));
}

bool nf_stages_collect(nf_stages *s, nf_call_report *call_reports) {
  const nf_frame at = nf_frame_of(&s->request->spec);
  const int calls = s->request->series_calls;
  int64_t needed = 0;
  if (!s->device->wait_for_channel(s->frames))
    return false;
  s->held_calls = calls;
  s->held_spec = s->request->spec;
  for (int call = 0; call < calls; call++) {
    call_reports[call] = ((const nf_workspace *)s->readback.shared)->call_reports[call];
    s->held_sums[call] = call_reports[call].read;
    if (!nf_checksums_match(&call_reports[call], s->request)) {
      needed = (call + 1) * at.size;
      s->held_calls = 0;
    } else if (s->request->wants_results ||
               !nf_call_report_is_clean(&call_reports[call], s->request)) {
      needed = call * at.size + at.outputs_end;
    }
  }
  return !needed ||
         (s->device->download(s->frames, needed) && s->device->wait_for_channel(s->frames));
}
