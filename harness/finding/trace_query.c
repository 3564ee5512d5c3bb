#include "harness/finding/trace_query.h"

#include "harness/base/text.h"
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

static int64_t offset_of(const nf_tensor *t, int64_t position) {
  return t->start +
         (nf_view_address(&t->view, position) - t->view.offset) * nf_formats[t->dtype].size;
}

void nf_make_trace_query(nf_trial *trial, const nf_failure *f, nf_trace_query *q) {
  const nf_spec *spec = &trial->judging.spec;
  const nf_frame at = nf_frame_of(spec);
  nf_arguments a;
  nf_place_arguments(spec, &trial->setup->worker, &a);
  *q = (nf_trace_query){*f,
                        at.input_pad,
                        at.size,
                        at.input,
                        at.outputs_end,
                        at.input_pad,
                        a.tensor_count,
                        .value = -1,
                        -1,
                        -1,
                        -1,
                        nf_family_of(spec->op)->members != NULL};
  for (int i = 0; i < a.tensor_count; i++) {
    const nf_tensor *t = &a.tensors[i];
    q->tensors[i] =
        (nf_traced_tensor){"", t->dtype, t->part >= 0, t->is_output, t->view, t->start, t->bytes};
    nf_copy_text(q->tensors[i].name, sizeof q->tensors->name, t->name);
    q->tensors[NF_VALUE_TENSOR].is_input |= nf_is_start(t, spec);
  }
  if (f->slice < 0)
    return;
  if (nf_is_arithmetic(spec->op)) {
    q->value = offset_of(nf_output_tensor(&a, f->tensor), f->output);
    return;
  }
  q->value = f->outputs & NF_VALUE_OUTPUT ? offset_of(&a.tensors[NF_VALUE_TENSOR], f->output) : -1;
  q->index = f->outputs & NF_INDEX_OUTPUT ? offset_of(&a.tensors[NF_INDEX_TENSOR], f->output) : -1;
  nf_work w = nf_work_of(&trial->judging, &trial->setup->contract);
  if (q->is_set)
    ask_about_members(&w, f, &at, q);
  else
    q->position = f->winner < w.length ? f->winner : -1;
  if (q->position >= 0)
    q->winner =
        at.input + nf_view_address(&spec->view, f->slice * w.length + q->position) * w.format->size;
}
