#include "harness/execute/task_plan.h"

#include "harness/base/util.h"

enum { MOST_TILES = 4096 };

static nf_tiling tiling_of(int64_t length, int64_t least_tiled, int64_t least_tile) {
  const int64_t tile = nf_max(least_tile, nf_round_up(length / MOST_TILES + 1, 256));
  return (nf_tiling){tile, length < least_tiled ? 0 : (length + tile - 1) / tile};
}

static nf_layout layout_of(const nf_view *view) {
  return (nf_layout){nf_view_part(view, false), nf_view_origin(view), nf_view_step(view)};
}

static void place_in_frame(nf_task *t, const nf_spec *spec) {
  const nf_frame at = nf_frame_of(spec);
  const int size = t->format.size;
  t->value = at.value;
  t->value_end = at.value + at.values * size;
  t->index = at.index;
  t->index_end = at.index + at.indices * t->index_size;
  t->outputs_end = at.outputs_end;
  t->input = at.input;
  t->dense = at.input + spec->view.offset * size;
  t->dense_end = t->dense + (nf_view_has_gaps(&spec->view) ? 0 : t->rows * t->length * size);
  t->frame_bytes = at.size;
  t->extra_count = nf_extra_count(spec);
  for (int i = 0; i < t->extra_count; i++) {
    const nf_extra *extra = &nf_ops[spec->op]->extras[i];
    const nf_spec own = nf_extra_spec(spec, i);
    t->extras[i] = (nf_placed_extra){extra->role, nf_is_of_indices(extra) ? t->index_size : size,
                                     at.extras[i], nf_view_count(&own.view),
                                     i + 1 < t->extra_count ? at.extras[i + 1] : at.input_pad};
  }
}

static bool share_a_background(const nf_suite_slices *suite) {
  bool is_shared = true;
  for (int i = 1; i < NF_SUITE_SLICE_COUNT; i++)
    is_shared &= suite->suite_slices[i].background == suite->suite_slices->background;
  return is_shared;
}

// One thread generates a unit of fewer bytes than two slice rules. A scan has an output to judge
// for each element, so its tiles are small.
static void choose_tilings(nf_task *t) {
  const nf_pattern *p = &t->series.pattern;
  t->unit = p->unit ? p->unit : t->length;
  t->units = (t->length + t->unit - 1) / t->unit;
  t->of_unit = tiling_of(t->unit, 512 / t->format.size, NF_LEAST_TILE);
  t->knows_positions = t->kind == NF_WHOLE_SLICES && p->is_of_suite_slices && t->of_unit.tiles;
  t->has_one_background = t->knows_positions && t->dense_end > t->dense && !t->series.bars_nan &&
                          share_a_background(&p->suite_slices);
  if (t->kind == NF_PREFIXES)
    t->of_members = tiling_of(t->length, 8, 128);
  else if (!t->knows_positions)
    t->of_members = tiling_of(t->series.most_members, NF_LEAST_TILED, NF_LEAST_TILE);
  t->sums_in_tiles = t->kind == NF_WHOLE_SLICES && t->of_members.tiles && t->dense_end > t->dense;
}

nf_task nf_task_of(const nf_spec *spec, const nf_series *series, nf_index_type index_type) {
  const nf_family *family = nf_family_of(spec->op);
  const nf_view results = nf_output_view(spec);
  nf_task t = {*series,
               .format = *nf_spec_format(spec),
               .kind = family->sets,
               .is_max = nf_op_is_max(spec->op),
               .of_magnitudes = nf_ops[spec->op]->of_magnitudes,
               .rows = nf_view_slices(&spec->view),
               .length = nf_view_length(&spec->view),
               .outputs = nf_view_count(&results),
               .x = layout_of(&spec->view),
               .results = layout_of(&results),
               .index_size = nf_index_bits(index_type) / 8,
               .has_signed_index = !index_type.is_unsigned};
  if (family->set_rules)
    t.rules = family->set_rules(spec, &series->contract);
  t.padded = t.series.contract;
  t.padded.initial = (nf_constant){NF_CONSTANT_NUMBER, 0};
  place_in_frame(&t, spec);
  choose_tilings(&t);
  return t;
}

int64_t nf_task_scratch(const nf_task *t) {
  const int64_t summaries = t->kind != NF_PREFIXES    ? t->outputs * t->of_members.tiles
                            : t->of_members.tiles > 1 ? t->rows * t->of_members.tiles
                                                      : 0;
  return nf_max(nf_keeps_slice_rules(t) ? t->rows * t->units * (int64_t)sizeof(nf_slice_rule) : 0,
                nf_is_of_rows(t->kind) ? nf_row_scratch(t)
                                       : summaries * (int64_t)sizeof(nf_summary));
}

bool nf_task_follows(const nf_task *task, const nf_task *earlier) {
  const nf_suite_slices *a = &task->series.pattern.suite_slices,
                        *b = &earlier->series.pattern.suite_slices;
  bool follows = task->knows_positions && earlier->knows_positions && !task->series.bars_nan &&
                 share_a_background(a) && a->placing == b->placing && a->turn == b->turn &&
                 a->count == b->count;
  for (int i = 0; follows && i < NF_SUITE_SLICE_COUNT; i++) {
    const nf_suite_slice *x = &a->suite_slices[i], *y = &b->suite_slices[i];
    follows = x->background == y->background && x->planted == y->planted &&
              x->partner == y->partner && x->has_partner == y->has_partner;
  }
  return follows;
}
