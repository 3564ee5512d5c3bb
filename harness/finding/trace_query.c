#include "harness/finding/trace_query.h"

#include "reference/members.h"

// Of the elements that an output reduces (its members), the index of the right one; or -1.
static int64_t due_member(const nf_members *m, const nf_failure *f) {
  const nf_expected e = nf_reduce(&m->slice);
  const nf_contract *c = m->slice.contract;
  if (e.by == NF_BY_NAN)
    return c->nan_ties == NF_TIES_LAST ? e.last_nan : e.first_nan;
  if (e.by == NF_BY_FIRST_OPERAND)
    return 0;
  if (e.by == NF_BY_ALL_NAN || e.first < 0)
    return e.first_nan;
  return f->verdict.kind == NF_WRONG_TIE && c->ties == NF_TIES_LAST ? e.last : e.first;
}

static void ask_about_members(nf_work *w, const nf_failure *f, const nf_frame *at,
                              nf_trace_query *q) {
  nf_members m;
  nf_members_at(&m, nf_row_of(w, f->slice), f->slice, 0);
  nf_family_of(w->spec->op)->members(w, f->output, &m);
  memset(q->non_members, 0xff, sizeof q->non_members);
  for (int64_t i = 0; i < m.slice.length; i++) {
    const int64_t position = nf_member_position(&m, i);
    if (position >= 0 && position < NF_MEMBER_BITS)
      q->non_members[position / 8] &= (uint8_t) ~(1 << position % 8);
  }
  const int64_t due = due_member(&m, f);
  const int size = w->format->size;
  const nf_slice x = nf_row_of(w, f->slice);
  q->position = nf_member_position(&m, due);
  if (due >= 0 && q->position < 0) { // what the output held before
    q->winner = q->value;
  } else if (due >= 0 &&
             !nf_stands_for(&x, nf_element(&m.slice, due), nf_element(&x, q->position)) &&
             !w->contract->by_magnitude && m.slice.contract == w->contract) {
    const nf_extra *extra = nf_ops[w->spec->op]->extras;
    q->is_rival = !extra->name || extra->role != NF_PARTNERS;
    if (!q->is_rival) {
      q->winner = at->extras[0] + q->position * size;
      q->position = -1;
    }
  }
}

void nf_make_trace_query(nf_trial *trial, const nf_failure *f, nf_trace_query *q) {
  const nf_spec *spec = &trial->judging.spec;
  const nf_frame at = nf_frame_of(spec);
  const nf_view outputs = nf_output_view(spec);
  const int sizes[] = {nf_formats[trial->judging.value_type].size,
                       nf_index_bits(trial->setup->worker.index_type) / 8};
  *q = (nf_trace_query){*f,
                        at.input_pad,
                        at.size,
                        at.input,
                        at.outputs_end,
                        at.input_pad,
                        {at.value, at.index},
                        {at.value + at.values * sizes[0], at.index + at.indices * sizes[1]},
                        -1,
                        -1,
                        -1,
                        -1,
                        nf_family_of(spec->op)->members != NULL};
  if (f->slice < 0)
    return;
  const int64_t output = nf_view_address(&outputs, f->output);
  q->value = f->outputs & NF_VALUE_OUTPUT ? at.value + output * sizes[0] : -1;
  q->index = f->outputs & NF_INDEX_OUTPUT ? at.index + output * sizes[1] : -1;
  nf_work w = nf_work_of(&trial->judging, &trial->setup->contract);
  if (q->is_set)
    ask_about_members(&w, f, &at, q);
  else
    q->position = f->winner < w.length ? f->winner : -1;
  if (q->position >= 0)
    q->winner =
        at.input + nf_view_address(&spec->view, f->slice * w.length + q->position) * w.format->size;
}
