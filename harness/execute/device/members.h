// Finds the members of an output: the input elements that it is computed from.
#ifndef NF_DEVICE_MEMBERS_H
#define NF_DEVICE_MEMBERS_H

#include "harness/execute/device/thread_state.h"
#include "reference/verdict.h"

typedef struct {
  const char *x; // the first member, not counting `lead`
  int64_t step;
  int32_t length;
  int64_t start, width, pitch; // as in nf_members
  bool has_lead;               // the first member is `lead`, an initial value that is not in x
  nf_bits lead;
  bool is_max, is_padded;
} nf_set;

NF_ALWAYS_INLINE nf_bits nf_member(int size, const nf_set *m, int32_t i) {
  if (m->has_lead && i-- == 0)
    return m->lead;
  const uint32_t runs = !m->width ? 0 : (uint32_t)i / (uint32_t)m->width;
  return nf_load(size, m->x, (i + runs * (m->pitch - m->width)) * m->step);
}

NF_ALWAYS_INLINE nf_slice nf_slice_for(const nf_task *t, const nf_set *m) {
  return (nf_slice){m->is_padded ? &t->padded : &t->series.contract, &t->format, m->is_max,
                    t->series.outputs};
}

NF_ALWAYS_INLINE nf_result nf_result_at(const nf_thread_state *s, int64_t output) {
  const nf_task *t = s->task;
  const int spare = 64 - 8 * t->index_size;
  const uint64_t index =
      t->series.outputs & NF_INDEX_OUTPUT ? nf_load(t->index_size, s->frame + t->index, output) : 0;
  return (nf_result){nf_load(s->format.size, s->frame + t->value, output),
                     t->has_signed_index ? (int64_t)(index << spare) >> spare : (int64_t)index};
}

NF_ALWAYS_INLINE nf_set nf_run_of(const nf_thread_state *s, int64_t row, int64_t from, int64_t to) {
  return (nf_set){s->input + (nf_start_of(&s->task->x, row) + from * s->step) * s->format.size,
                  s->step, (int32_t)(to - from), from, .is_max = s->task->is_max};
}

NF_ALWAYS_INLINE nf_set nf_group_of(const nf_thread_state *s, int64_t output) {
  const nf_task *t = s->task;
  const nf_extra_pattern *p = &t->series.pattern.extras;
  const int64_t turn = (output - p->first_id) / p->id_step, pitch = p->run * p->used;
  const bool has_turn = turn >= 0 && turn < p->used && p->first_id + turn * p->id_step == output;
  const int64_t from = has_turn ? nf_min(turn * p->run, t->length) : t->length,
                left = t->length - from;
  nf_set m = nf_run_of(s, 0, from, from + left / pitch * p->run + nf_min(left % pitch, p->run));
  m.width = p->run;
  m.pitch = pitch;
  m.has_lead = m.length ? t->rules.starts_group : t->rules.fills_group;
  m.lead = nf_load(s->format.size, s->frame + t->extras[t->extra_count - 1].at, output);
  m.length += m.has_lead;
  return m;
}

NF_ALWAYS_INLINE nf_set nf_window_of(const nf_thread_state *s, int64_t output) {
  const nf_side *sides = s->task->rules.sides;
  const int64_t line = output / sides[1].out;
  const nf_reach down = nf_reach_of(&sides[0], line % sides[0].out),
                 along = nf_reach_of(&sides[1], output % sides[1].out);
  const int64_t from = down.from * sides[1].in + along.from, width = along.to - along.from;
  nf_set m = nf_run_of(s, line / sides[0].out, from, from + (down.to - down.from) * width);
  m.width = width;
  m.pitch = sides[1].in;
  m.is_padded = s->task->rules.pads_with_zero && (down.is_padded || along.is_padded);
  return m;
}

// For a scan, `output` is the number of a slice. This does not handle elementwise ops.
NF_ALWAYS_INLINE nf_set nf_set_of(const nf_thread_state *s, int64_t output) {
  const nf_extra_pattern *p = &s->task->series.pattern.extras;
  switch (s->task->kind) {
  case NF_RUNS:
    return nf_run_of(s, 0, nf_bound_at(p, output), nf_bound_at(p, output + 1));
  case NF_GROUPS:
    return nf_group_of(s, output);
  case NF_WINDOWS:
    return nf_window_of(s, output);
  default:
    return nf_run_of(s, output, 0, s->task->length);
  }
}

#endif
