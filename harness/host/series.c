#include "harness/host/series.h"

// A slice of fewer bytes is one thread's, so that brushes and summaries never take as much memory
// as the input.
enum { LEAST_TILED_BYTES = 512, LEAST_TILE = 4096, MOST_TILES = 1024, MOST_BLOCKS = 2048 };

static void hold_bits(const nf_format *format, nf_constant *constant) {
  const nf_bits bits = nf_nearest(format, constant->number);
  memcpy(&constant->number, &bits, sizeof bits);
}

static nf_task task_of(const nf_spec *spec, const nf_series *series, nf_index_type index_type) {
  const nf_view *view = &spec->view;
  const nf_frame at = nf_frame_of(spec);
  const nf_format *f = nf_spec_format(spec);
  const int64_t length = nf_view_length(view), solid = at.input + view->offset * f->size,
                tile = nf_max(LEAST_TILE, nf_round_up(length / MOST_TILES, NF_WARP_LANES));
  const int index_size = nf_index_bits(index_type) / 8;
  nf_task t = {*series,
               *f,
               nf_op_is_max(spec->op),
               nf_ops[spec->op]->of_magnitudes,
               nf_family_of(spec->op)->sets == NF_PREFIXES,
               nf_view_slices(view),
               length,
               nf_view_part(view, false),
               nf_view_origin(view),
               nf_view_step(view),
               tile,
               length * f->size < LEAST_TILED_BYTES ? 0 : (length + tile - 1) / tile,
               .value = at.value,
               .value_end = at.value + at.values * f->size,
               .index = at.index,
               .index_end = at.index + at.indices * index_size,
               .outputs_end = at.outputs_end,
               .input = at.input,
               .solid = solid,
               .solid_end = solid + (nf_view_has_gaps(view) ? 0 : nf_view_count(view) * f->size),
               .frame_bytes = at.size,
               .index_size = index_size,
               .has_signed_index = !index_type.is_unsigned};
  hold_bits(f, &t.series.contract.initial);
  hold_bits(f, &t.series.contract.all_nan.value);
  return t;
}

static bool check(nf_stages *s, bool ok) {
  s->frames->failure = ok ? s->frames->failure : s->room.failure;
  return ok;
}

bool nf_stages_plan(nf_stages *s, const nf_series *series, nf_index_type index_type) {
  const nf_task *t = &s->desk.task;
  s->desk.task = task_of(&s->request->spec, series, index_type);
  for (int call = 0; call < s->request->series_calls; call++)
    s->desk.accounts[call] = (nf_account){.painted = s->request->secret};
  if (!s->room.shared) { // an exact one pins nothing
    s->room = (nf_space){(char *)&s->desk, 2 * s->frames->shared_bytes, .is_exact = true};
    s->room.shared = s->device->attach(&s->room) ? s->room.shared : NULL;
    s->room.stream = s->frames->stream;
  }
  const int64_t each =
                    t->tiles ? nf_max(sizeof(nf_brush), t->tiles * (int64_t)sizeof(nf_summary)) : 0,
                bytes = (int64_t)sizeof(nf_desk) + s->request->series_calls * t->rows * each;
  // Growing stalls every lane, so it is done seldom.
  return check(s, s->room.shared && (bytes <= s->room.capacity ||
                                     s->device->reserve(&s->room, nf_max(2 * bytes, 1 << 20))));
}

static bool launch(nf_stages *s, nf_stage stage, int64_t threads) {
  const int calls = s->request->series_calls;
  const int64_t blocks = (threads + NF_BLOCK_THREADS - 1) / NF_BLOCK_THREADS;
  return s->device->launch(
      s->frames, &(nf_stage_launch){stage, (unsigned)nf_min(blocks, MOST_BLOCKS / calls),
                                    (unsigned)calls, (nf_desk *)s->room.memory, s->frames->memory,
                                    s->room.capacity, calls * s->desk.task.frame_bytes});
}

static int64_t desk_bytes(const nf_stages *s) {
  return (const char *)&s->desk.accounts[s->request->series_calls] - (const char *)&s->desk;
}

// One for each slice; or more, where much of the frame is no slice's.
static int64_t threads_for_slices(const nf_task *t) {
  return nf_max(t->rows, (t->frame_bytes - (t->solid_end - t->solid)) / 256);
}

bool nf_stages_paint(nf_stages *s) {
  const nf_task *t = &s->desk.task;
  return check(s, s->device->upload(&s->room, desk_bytes(s))) &&
         launch(s, NF_PREPARE, threads_for_slices(t)) &&
         (t->tiles ? launch(s, NF_PAINT_TILES, t->rows * t->tiles * NF_WARP_LANES)
                   : launch(s, NF_PAINT_SLICES, t->rows));
}

// The task goes up again, since the target may have written over it.
bool nf_stages_judge(nf_stages *s, unsigned outputs) {
  nf_task *t = &s->desk.task;
  t->series.outputs &= outputs ? outputs : NF_BOTH_OUTPUTS;
  return check(s, s->device->upload(&s->room, sizeof *t)) &&
         (!t->tiles || t->is_scan || launch(s, NF_SUMMARIZE, t->rows * t->tiles * NF_WARP_LANES)) &&
         launch(s, NF_JUDGE, threads_for_slices(t));
}

bool nf_stages_collect(nf_stages *s, nf_account *accounts) {
  const nf_frame at = nf_frame_of(&s->request->spec);
  int64_t needed = 0;
  if (!check(s, s->device->download(&s->room, desk_bytes(s)) && s->device->wait_for_lane(&s->room)))
    return false;
  for (int call = 0; call < s->request->series_calls; call++) {
    accounts[call] = s->desk.accounts[call];
    if (!nf_account_adds_up(&accounts[call], s->request))
      needed = (call + 1) * at.size;
    else if (s->request->wants_results || !nf_account_is_clean(&accounts[call], s->request))
      needed = call * at.size + at.outputs_end;
  }
  return !needed || (s->device->download(s->frames, needed) && s->device->wait_for_lane(s->frames));
}
