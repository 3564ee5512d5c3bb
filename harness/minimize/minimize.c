#include "harness/base/text.h"
#include "harness/case/values.h"
#include "harness/minimize/shrink.h"

#include <xxhash.h>

enum { REJECTED_SLOTS = 1 << 14, COSTS = 10 };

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
  if (a->dense || b->dense)
    return !a->dense;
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
  if (input->dense)
    return XXH3_64bits_withSeed(input->dense->values,
                                (size_t)(nf_view_count(view) * nf_spec_format(&input->spec)->size),
                                h);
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

static const nf_failure *alike(const nf_shrink *s) {
  static const unsigned barred[] = {
      [NF_KEEP_NATURE] = ~0U, [NF_KEEP_NUMBERS] = NF_HOLDS_NAN, [NF_KEEP_NO_MORE] = 0};
  const nf_failure *was = &s->best->failure, *all = s->outcome.failures;
  for (const nf_failure *f = all; f < all + s->outcome.failure_count; f++)
    if (nf_same_verdict(f->verdict, was->verdict) && !nf_causes_differ(f->cause, was->cause) &&
        !(f->classes & ~was->classes & barred[s->keeping]) &&
        (s->keeping != NF_KEEP_NATURE || f->sign == was->sign))
      return f;
  return NULL;
}

static bool still_fails(nf_shrink *s, const nf_case *c) {
  const nf_failure *failure = run(s, c) ? alike(s) : NULL;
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
static void shrink_input(nf_shrink *s, bool is_thorough) {
  nf_shrink_to_window(s);
  nf_shrink_to_essentials(s);
  if (s->stopped)
    return;
  nf_input_thin(&s->best->c.calls[s->which]);
  nf_shrink_to_one_slice(s);
  for (bool every_length = false; !s->stopped;) {
    int64_t steps = s->steps;
    nf_shrink_to_essentials(s);
    nf_shrink_layout(s);
    shrink_schedule(s);
    nf_shrink_values(s);
    nf_shrink_sizes(s, every_length);
    nf_shrink_positions(s);
    if (s->steps == steps && (every_length || s->cold || !is_thorough))
      break;
    every_length = s->steps == steps;
  }
}

nf_shrink nf_shrink_begin(const nf_effort *effort, nf_witness *witness, nf_keeping keeping) {
  return (nf_shrink){.trial = effort->trial,
                     .best = witness,
                     .which = witness->c.before,
                     .cold = effort->cold,
                     .keeping = keeping,
                     .deadline = effort->deadline,
                     .stopped = nf_now() > effort->deadline,
                     .error = effort->error,
                     .rejected = nf_alloc(REJECTED_SLOTS * sizeof(uint64_t))};
}

bool nf_shrink_end(nf_shrink *s) {
  free(s->rejected);
  return !s->broken;
}

bool nf_minimize(const nf_effort *effort, nf_witness *witness, nf_keeping keeping,
                 bool is_thorough) {
  nf_shrink s = nf_shrink_begin(effort, witness, keeping);
  for (int64_t steps = -1; steps != s.steps && !s.stopped;) {
    shrink_calls(&s);
    steps = s.steps;
    for (s.which = witness->c.before; s.which >= 0; s.which--)
      shrink_input(&s, is_thorough);
    if (witness->c.before == 0) // otherwise a step in one call may allow one in another
      break;
    memset(s.rejected, 0, REJECTED_SLOTS * sizeof *s.rejected);
  }
  witness->is_minimal = !s.stopped;
  for (int i = 0; i <= witness->c.before; i++)
    nf_input_refill(&witness->c.calls[i]);
  return nf_shrink_end(&s);
}

bool nf_characterize(const nf_effort *effort, nf_witness *witness) {
  nf_shrink s = nf_shrink_begin(effort, witness, NF_KEEP_NO_MORE);
  if (!s.stopped && !nf_shrink_input(&s)->dense) {
    nf_state_boundary(&s);
    nf_find_plain_form(&s);
    witness->needs_total = nf_total_decides(&s);
    if (nf_view_count(&nf_shrink_input(&s)->spec.view) <= 1 << 20)
      look_for_race(&s);
  }
  return nf_shrink_end(&s);
}

nf_witness *nf_witness_copy(const nf_witness *witness) {
  nf_witness *copy = memcpy(nf_alloc(sizeof *copy), witness, sizeof *copy);
  copy->c = nf_case_copy(&witness->c);
  return copy;
}

void nf_witness_free(nf_witness *witness) {
  if (witness)
    nf_case_free(&witness->c);
  free(witness);
}
