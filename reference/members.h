// For families in which each output is the best of a set of elements.
#ifndef NF_MEMBERS_H
#define NF_MEMBERS_H

#include "reference/work.h"

typedef struct nf_members {
  nf_slice slice;
  int64_t row;
  // Where they lie in that slice of x: at `positions`, where -1 is none of x's; or else from
  // `start` on, in runs of `width` that are `pitch` apart, if there is a width.
  const int64_t *positions;
  int64_t start, width, pitch;
  bool counts_in_row; // an index is a position there, and not one among the members
  // Room for a family's own use.
  nf_contract contract;
  nf_bits few[2];
  int64_t few_positions[2];
} nf_members;

// Sets all but the room, for a run of elements.
static inline void nf_members_at(nf_members *m, nf_slice slice, int64_t row, int64_t start) {
  m->slice = slice;
  m->row = row;
  m->positions = NULL;
  m->start = start;
  m->width = m->pitch = 0;
  m->counts_in_row = false;
}

int64_t nf_member_position(const nf_members *m, int64_t i);
// A result as the verdict on the members takes it.
nf_result nf_among_members(const nf_members *m, const nf_expected *e, nf_result got);
// `e` is nf_reduce of their slice. False if the output fails.
bool nf_judge_members(nf_work *w, int64_t output, const nf_members *m, const nf_expected *e);
// The same, with the family's members.
bool nf_judge_output(nf_work *w, int64_t output);

// Nearly every output is the one result that comes first to mind, which takes a few instructions to
// see. All else goes to the verdict.
typedef struct {
  nf_order order;
  nf_format format;
  bool is_open, skips, ties_last, nan_ties_last, minds_signalling, knows_nan;
  int64_t base;
  const void *value;
  const int64_t *index; // either is NULL if it is not judged
} nf_shortcut;

typedef struct {
  int64_t rank, index;
  nf_bits value;
  bool has_nan, is_unsure;
} nf_leader;
#define NF_NO_LEADER ((nf_leader){INT64_MIN, -1})

nf_shortcut nf_shortcut_of(const nf_work *w);

NF_ALWAYS_INLINE void nf_lead(const nf_shortcut *s, nf_leader *l, nf_bits x, int64_t index) {
  int64_t rank = nf_rank(&s->order, x);
  bool takes_tie = s->ties_last;
  if (__builtin_expect(nf_is_nan(&s->format, x), 0)) {
    l->has_nan = true;
    l->is_unsure |= !s->knows_nan || (s->minds_signalling && nf_is_signalling(&s->format, x));
    if (s->skips)
      return;
    rank = INT64_MAX;
    takes_tie = s->nan_ties_last;
  }
  const bool wins = (rank > l->rank) | ((rank == l->rank) & (takes_tie | (l->index < 0)));
  l->rank = wins ? rank : l->rank;
  l->index = wins ? index : l->index;
  l->value = wins ? x : l->value;
}

NF_ALWAYS_INLINE bool nf_is_leader(int size, const nf_shortcut *s, const nf_leader *l,
                                   int64_t output) {
  const nf_bits got = s->value ? nf_load(size, s->value, output) : l->value;
  return s->is_open && !l->is_unsure && l->index >= 0 &&
         (got == l->value || (nf_is_nan(&s->format, got) && nf_is_nan(&s->format, l->value))) &&
         (!s->index || s->index[output] == l->index + s->base);
}

static inline void nf_count_pass(nf_work *w, const nf_leader *l) {
  w->judged++;
  w->judged_nan |= l->has_nan;
}

// For outputs whose members are a run of elements.
void nf_judge_run(nf_work *w, const nf_shortcut *s, int64_t output, const nf_members *m);

#endif
