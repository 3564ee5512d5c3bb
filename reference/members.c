#include "reference/members.h"

#include "reference/sieve.h"

int64_t nf_member_position(const nf_members *m, int64_t i) {
  return i < 0          ? -1
         : m->positions ? m->positions[i]
         : m->width     ? m->start + i / m->width * m->pitch + i % m->width
                        : m->start + i;
}

static bool has_fixed_index(const nf_expected *e) {
  return e->has_index && (e->by == NF_BY_EMPTY || e->by == NF_BY_ALL_NAN);
}

nf_result nf_among_members(const nf_members *m, const nf_expected *e, nf_result got) {
  const int base = m->slice.contract->index_base;
  if (!m->counts_in_row || has_fixed_index(e) || got.index < base)
    return got;
  const int64_t i = nf_member_number(got.index - base - m->start, m->width, m->pitch);
  return (nf_result){got.value, i < 0 ? -1 : i + base};
}

static int64_t origin_of(const nf_members *m, nf_result got) {
  const nf_slice *s = &m->slice;
  if (s->outputs & NF_INDEX_OUTPUT)
    return got.index >= s->contract->index_base && got.index - s->contract->index_base < s->length
               ? got.index - s->contract->index_base
               : -1;
  for (int64_t i = 0; i < s->length; i++)
    if (nf_element(s, i) == got.value)
      return i;
  return -1;
}

static void report(nf_work *w, const nf_members *m, nf_failure *f) {
  nf_expected *e = &f->expected;
  const int base = w->contract->index_base;
  f->slice = m->row;
  f->origin = nf_member_position(m, origin_of(m, nf_among_members(m, e, f->got)));
  if (m->counts_in_row && e->has_index && !has_fixed_index(e))
    e->index = nf_member_position(m, e->index - base) + base;
  if (m->counts_in_row && f->verdict.kind == NF_INDEX_OUT_OF_RANGE && !f->verdict.hazard &&
      f->got.index >= base && f->got.index - base < w->length)
    f->verdict.kind = NF_WRONG_INDEX;
  f->winner = nf_member_position(m, e->by == NF_BY_EXTREME ? e->first : e->first_nan);
  f->winner = f->winner >= 0 ? f->winner : nf_max(nf_min(m->start, w->length - 1), 0);
  // With no index, what is described is the best number itself.
  if (!e->has_value && e->first >= 0)
    e->value = nf_element(&m->slice, e->first);
  int64_t *const places[] = {&e->first, &e->last, &e->first_nan, &e->last_nan};
  for (int i = 0; i < NF_COUNT(places); i++)
    if (*places[i] >= 0)
      *places[i] = nf_max(nf_member_position(m, *places[i]), 0);
  w->fail(w, f, &m->slice);
}

// `theirs` and `due` are the members and what is expected, for the other of two targets.
static bool judge_sides(nf_work *w, int64_t output, const nf_members *m, const nf_expected *e,
                        const nf_slice *theirs, const nf_expected *due) {
  const nf_slice *s = &m->slice;
  const nf_result raw = nf_result_of(w, w->got, output), got = nf_among_members(m, e, raw);
  const nf_result earlier = w->versus ? nf_result_of(w, w->other, output) : raw,
                  other = w->versus ? nf_among_members(m, e, earlier) : got;
  const bool is_covered = nf_is_covered(e);
  ++*(is_covered ? &w->judged : &w->skipped[nf_skip_rule_of(e)]);
  w->judged_nan |= is_covered && e->first_nan >= 0;
  const nf_verdict own = nf_judge(s, e, got),
                   sides[] = {w->versus == NF_PAIRED ? nf_judge(theirs, due, other) : own, own};
  if (w->versus == NF_PAIRED ? !nf_differs(s, due->by == NF_BY_SILENCE ? due : e, other, got, sides)
                             : !own.kind && !(w->versus && nf_is_unstable(s, e, other, got))) {
    nf_require_written(w, output, e->by == NF_BY_SILENCE ? 0 : nf_open_outputs(s, e), s);
    return true;
  }
  nf_failure f = {own, .output = output, .expected = *e, .got = raw, .earlier = earlier};
  if (w->versus == NF_PAIRED)
    nf_set_sides(&f, sides[0], own);
  else if (!own.kind)
    f.verdict = (nf_verdict){NF_UNSTABLE, true};
  report(w, m, &f);
  return false;
}

bool nf_judge_members(nf_work *w, int64_t output, const nf_members *m, const nf_expected *e) {
  return judge_sides(w, output, m, e, &m->slice, e);
}

static nf_expected find_members(nf_work *w, int64_t output, nf_members *m) {
  nf_members_at(m, nf_row_of(w, output / w->each), output / w->each, 0);
  nf_family_of(w->spec->op)->members(w, output, m);
  return nf_reduce(&m->slice);
}

bool nf_judge_output(nf_work *w, int64_t output) {
  nf_members m, theirs;
  const nf_expected e = find_members(w, output, &m);
  if (w->versus != NF_PAIRED || m.slice.elements != m.few)
    return nf_judge_members(w, output, &m, &e);
  // A clamp's members are those that explain its result, so each target has its own.
  const nf_results own = w->got;
  w->got = w->other;
  const nf_expected due = find_members(w, output, &theirs);
  w->got = own;
  return judge_sides(w, output, &m, &e, &theirs.slice, &due);
}

nf_shortcut nf_shortcut_of(const nf_work *w) {
  const nf_contract *c = w->contract;
  return (nf_shortcut){nf_order_of(c, w->format, nf_op_is_max(w->spec->op)),
                       *w->format,
                       .is_open = w->versus == NF_ALONE && !c->by_magnitude &&
                                  c->initial.kind == NF_CONSTANT_NONE,
                       .skips = c->nan == NF_NAN_SKIP,
                       .ties_last = c->ties == NF_TIES_LAST,
                       .nan_ties_last = c->nan_ties == NF_TIES_LAST,
                       .minds_signalling = c->signalling == NF_SIGNALLING_UNSPECIFIED,
                       .knows_nan = c->nan == NF_NAN_SKIP ||
                                    (c->nan == NF_NAN_PROPAGATE && c->nan_bits == NF_NAN_BITS_ANY),
                       .base = c->index_base,
                       .value = w->outputs & NF_VALUE_OUTPUT ? w->got.value : NULL,
                       .index = w->outputs & NF_INDEX_OUTPUT ? w->got.index : NULL};
}

NF_ALWAYS_INLINE bool is_led(int size, const nf_shortcut *s, const nf_members *m, int64_t output,
                             nf_leader *l) {
  const int64_t first = m->counts_in_row ? m->start : 0;
  for (int64_t i = 0; i < m->slice.length; i++)
    nf_lead(s, l, nf_load(size, m->slice.elements, i), first + i);
  return nf_is_leader(size, s, l, output);
}

void nf_judge_run(nf_work *w, const nf_shortcut *s, int64_t output, const nf_members *m) {
  nf_leader l = NF_NO_LEADER;
  if (s->is_open && m->slice.length < NF_CHUNK &&
      NF_BY_SIZE(is_led, s->format.size, s, m, output, &l)) {
    nf_count_pass(w, &l);
    return;
  }
  const nf_expected e = nf_reduce(&m->slice);
  nf_judge_members(w, output, m, &e);
}
