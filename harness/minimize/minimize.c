#include "harness/base/text.h"
#include "harness/case/values.h"
#include "harness/minimize/shrink.h"

#include <xxhash.h>

enum { REJECTED_SLOTS = 1 << 16, COSTS = 10 };

// Compared in order. Every step lowers it, so the search ends.
static void cost(const nf_input *input, double costs[COSTS]) {
  const nf_view *view = &input->spec.view;
  const int64_t count = nf_view_count(view);
  double dims = 0, strides = 0, positions = 0, marks = (double)input->mark_count;
  double values = (double)(count - input->mark_count) * nf_value_cost(&input->spec, input->fill);
  for (int64_t i = 0; i < input->mark_count; i++) {
    values += nf_value_cost(&input->spec, input->marks[i].bits);
    positions += (double)input->marks[i].position;
  }
  if (count <= NF_SMALL_CASE) { // its marks are its nonzero elements, whatever its fill is now
    marks = positions = 0;
    for (int64_t i = 0; i < count; i++) {
      marks += nf_input_at(input, i) != 0;
      positions += nf_input_at(input, i) ? (double)i : 0;
    }
  }
  for (int d = 0; d < view->rank; d++) {
    dims += (double)view->shape[d];
    strides += (double)llabs(view->strides[d]) + (view->strides[d] <= 0 ? 1.5 : 0);
  }
  unsigned layout = nf_view_layout(view);
  const double all[COSTS] = {(double)count,
                             __builtin_popcount(layout),
                             view->rank,
                             dims,
                             -(double)view->axes, // the last axes are the plainest to reduce
                             strides + (double)view->offset,
                             values,
                             marks,
                             positions,
                             input->spec.schedule};
  memcpy(costs, all, sizeof all);
}

static bool is_simpler(const nf_input *a, const nf_input *b) {
  int64_t count_a = nf_view_count(&a->spec.view), count_b = nf_view_count(&b->spec.view);
  if (count_a != count_b)
    return count_a < count_b;
  double of_a[COSTS], of_b[COSTS];
  cost(a, of_a);
  cost(b, of_b);
  for (int i = 0; i < COSTS; i++)
    if (of_a[i] != of_b[i])
      return of_a[i] < of_b[i];
  return false;
}

static uint64_t hash(const nf_shrink *s, const nf_input *input) {
  const nf_view *view = &input->spec.view;
  const uint64_t head[] = {(uint64_t)s->which,     (uint64_t)view->rank, view->axes,
                           (uint64_t)view->offset, input->spec.schedule, input->fill};
  uint64_t h = XXH3_64bits(head, sizeof head);
  h = XXH3_64bits_withSeed(view->shape, (size_t)view->rank * sizeof *view->shape, h);
  h = XXH3_64bits_withSeed(view->strides, (size_t)view->rank * sizeof *view->strides, h);
  return XXH3_64bits_withSeed(input->marks, (size_t)input->mark_count * sizeof *input->marks, h);
}

static bool run(nf_shrink *s, const nf_case *c) {
  s->stopped |= nf_now() > s->deadline;
  if (s->stopped)
    return false;
  s->trial->fresh = s->cold;
  s->broken = !nf_trial_run_case(s->trial, c, &s->outcome, s->error);
  s->stopped = s->broken;
  return !s->broken;
}

// A failure that needs no NaN must not turn into one that does: users who have none would pass it
// by.
static const nf_failure *alike(const nf_outcome *outcome, const nf_failure *was) {
  for (const nf_failure *f = outcome->failures; f < outcome->failures + outcome->failure_count; f++)
    if (nf_same_verdict(f->verdict, was->verdict) && !(f->classes & ~was->classes & NF_HOLDS_NAN))
      return f;
  return NULL;
}

static bool still_fails(nf_shrink *s, const nf_case *c) {
  const nf_failure *failure = run(s, c) ? alike(&s->outcome, &s->best->failure) : NULL;
  if (failure) {
    s->best->failure = *failure;
    nf_copy_text(s->best->message, sizeof s->best->message, s->outcome.message);
    s->steps++;
  }
  return failure != NULL;
}

static bool prepare(const nf_shrink *s, nf_input *proposal) {
  if (s->stopped || nf_limits_refusal(&s->trial->subject->limits, &proposal->spec))
    return false;
  nf_input_tidy(proposal);
  nf_input_settle(proposal);
  return true;
}

bool nf_shrink_try(nf_shrink *s, nf_input proposal) {
  bool taken = false;
  if (prepare(s, &proposal) && is_simpler(&proposal, nf_shrink_input(s))) {
    uint64_t h = hash(s, &proposal), *slot = &s->rejected[h % REJECTED_SLOTS];
    nf_case c = s->best->c;
    c.calls[s->which] = proposal;
    taken = *slot != h && still_fails(s, &c);
    *slot = h;
  }
  nf_input_free(taken ? &s->best->c.calls[s->which] : &proposal);
  if (taken)
    s->best->c.calls[s->which] = proposal;
  return taken;
}

const nf_outcome *nf_shrink_run(nf_shrink *s, nf_input proposal) {
  bool ok = prepare(s, &proposal);
  nf_case c = s->best->c;
  c.calls[s->which] = proposal;
  ok = ok && run(s, &c);
  nf_input_free(&proposal);
  return ok ? &s->outcome : NULL;
}

static bool try_case(nf_shrink *s, nf_case proposal) {
  bool taken = still_fails(s, &proposal);
  nf_case_free(taken ? &s->best->c : &proposal);
  if (taken)
    s->best->c = proposal;
  return taken;
}

static void shrink_calls(nf_shrink *s) {
  for (int i = s->best->c.before - 1; i >= 0; i--) {
    nf_case proposal = nf_case_copy(&s->best->c);
    nf_case_drop_before(&proposal, i);
    try_case(s, proposal);
  }
  // Each repeat has the next schedule, so on the CPU runner one of them may fail alone.
  for (int k = 0; s->best->c.repeat > 1 && s->best->c.repeat <= 4 && k < s->best->c.repeat; k++) {
    nf_case proposal = nf_case_copy(&s->best->c);
    proposal.repeat = 1;
    proposal.calls[proposal.before].spec.schedule += (uint32_t)k;
    try_case(s, proposal);
  }
}

static void shrink_schedule(nf_shrink *s) {
  for (uint32_t seed = 0; seed < 16 && seed < nf_shrink_input(s)->spec.schedule; seed++) {
    nf_input proposal = nf_input_copy(nf_shrink_input(s));
    proposal.spec.schedule = seed;
    nf_shrink_try(s, proposal);
  }
}

static void look_for_race(nf_shrink *s) {
  const nf_failure *failure = &s->best->failure;
  for (uint32_t k = 1;
       k < 8 && s->trial->subject->on_runner && failure->slice >= 0 && !s->best->is_racy; k++) {
    nf_input other = nf_input_copy(nf_shrink_input(s));
    other.spec.schedule += k;
    const nf_outcome *outcome = nf_shrink_run(s, other);
    const nf_failure *again = outcome ? nf_outcome_find(outcome, failure->verdict) : NULL;
    s->best->is_racy =
        outcome && (!again || memcmp(&again->got, &failure->got, sizeof again->got) != 0);
  }
}

// The passes that leave few marks and few elements come first: they make the rest cheap.
static void shrink_input(nf_shrink *s) {
  nf_shrink_to_window(s);
  nf_shrink_to_essentials(s);
  nf_shrink_to_one_slice(s);
  for (bool every_length = false; !s->stopped;) {
    int64_t steps = s->steps;
    nf_shrink_to_essentials(s);
    nf_shrink_layout(s);
    shrink_schedule(s);
    nf_shrink_values(s);
    nf_shrink_sizes(s, every_length);
    nf_shrink_positions(s);
    if (s->steps == steps && (every_length || s->cold))
      break;
    every_length = s->steps == steps;
  }
}

bool nf_minimize(nf_trial *trial, nf_witness *witness, bool cold, double seconds, nf_error *error) {
  nf_shrink s = {.trial = trial,
                 .best = witness,
                 .cold = cold,
                 .deadline = nf_now() + seconds,
                 .error = error};
  s.rejected = nf_alloc(REJECTED_SLOTS * sizeof *s.rejected);
  for (int64_t steps = -1; steps != s.steps;) {
    shrink_calls(&s);
    steps = s.steps;
    for (s.which = witness->c.before; s.which >= 0; s.which--)
      shrink_input(&s);
    if (witness->c.before == 0) // otherwise a step in one call may allow one in another
      break;
    memset(s.rejected, 0, REJECTED_SLOTS * sizeof *s.rejected);
  }
  witness->is_minimal = !s.stopped;
  s.which = witness->c.before;
  for (int i = 0; i <= witness->c.before; i++)
    nf_input_refill(&witness->c.calls[i]);
  nf_state_boundary(&s);
  nf_find_plain_form(&s);
  witness->needs_total = nf_total_decides(&s);
  if (nf_view_count(&nf_shrink_input(&s)->spec.view) <= 1 << 20)
    look_for_race(&s);
  free(s.rejected);
  return !s.broken;
}
