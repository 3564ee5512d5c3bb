#include "harness/search/minimize.h"

#include "harness/search/shrink_draft.h"
#include "harness/search/shrink_passes.h"

static void shrink_calls(nf_shrink *s) {
  for (int i = s->best->c.before - 1; i >= 0; i--) {
    nf_case proposal = nf_case_copy(&s->best->c);
    nf_case_drop_before(&proposal, i);
    nf_shrink_try_case(s, proposal);
  }
  // Each repeat has the next schedule, so on the CPU runner one of them may fail alone.
  for (int k = 0; s->best->c.repeat > 1 && s->best->c.repeat <= 4 && k < s->best->c.repeat; k++) {
    nf_case proposal = nf_case_copy(&s->best->c);
    proposal.repeat = 1;
    nf_spec *spec = &proposal.calls[proposal.before].spec;
    spec->schedule = nf_later_schedule(spec->schedule, (uint32_t)k);
    nf_shrink_try_case(s, proposal);
  }
}

static void try_schedule(nf_shrink *s, uint32_t schedule) {
  if (schedule >= nf_shrink_input(s)->spec.schedule)
    return;
  nf_input proposal = nf_input_copy(nf_shrink_input(s));
  proposal.spec.schedule = schedule;
  nf_shrink_try(s, proposal);
}

static void shrink_schedule(nf_shrink *s) {
  try_schedule(s, nf_on_device(nf_shrink_input(s)->spec.schedule, 0));
  for (uint32_t order = 0; order < 16; order++)
    try_schedule(s, nf_on_device(order, nf_device_in(nf_shrink_input(s)->spec.schedule)));
}

static void look_for_race(nf_shrink *s) {
  const nf_failure *failure = &s->best->failure;
  for (uint32_t k = 1;
       k < 8 && s->trial->setup->on_runner && failure->slice >= 0 && !s->best->is_racy; k++) {
    nf_input other = nf_input_copy(nf_shrink_input(s));
    other.spec.schedule = nf_later_schedule(other.spec.schedule, k);
    const nf_outcome *outcome = nf_shrink_run(s, other);
    const nf_failure *again = outcome ? nf_outcome_find(outcome, failure->verdict) : NULL;
    // The order of atomic additions may change a sum's last bits.
    s->best->is_racy =
        outcome && (!again || (!nf_is_arithmetic(other.spec.op) &&
                               memcmp(&again->got, &failure->got, sizeof again->got) != 0));
  }
  nf_witness_try_schedules(s->best, s->trial);
}

// The passes that leave few values and few elements come first, since they make the rest cheap.
static void shrink_input(nf_shrink *s, bool is_thorough) {
  if (nf_is_arithmetic(nf_shrink_input(s)->spec.op) && nf_shrink_arithmetic(s)) {
    shrink_schedule(s);
    return;
  }
  nf_shrink_to_window(s);
  nf_shrink_to_essentials(s);
  if (s->stopped)
    return;
  nf_input_make_sparse(&s->best->c.calls[s->which]);
  nf_shrink_to_one_slice(s);
  nf_shrink_params(s);
  for (bool every_length = false; !s->stopped;) {
    int64_t steps = s->steps;
    nf_shrink_to_essentials(s);
    nf_shrink_layout(s);
    shrink_schedule(s);
    nf_shrink_values(s);
    nf_shrink_sizes(s, every_length);
    nf_shrink_positions(s);
    nf_shrink_params(s);
    for (s->part = nf_part_count(nf_shrink_input(s)) - 1; s->part > 0; s->part--)
      nf_shrink_values(s);
    if (s->steps == steps && (every_length || s->cold || !is_thorough))
      break;
    every_length = s->steps == steps;
  }
}

bool nf_minimize(const nf_shrink_budget *budget, nf_witness *witness, nf_keeping keeping,
                 bool is_thorough) {
  nf_shrink s = nf_shrink_begin(budget, witness, keeping);
  for (int64_t steps = -1; steps != s.steps && !s.stopped;) {
    shrink_calls(&s);
    steps = s.steps;
    for (s.which = witness->c.before; s.which >= 0; s.which--)
      shrink_input(&s, is_thorough);
    if (witness->c.before == 0) // otherwise a step in one call may allow one in another
      break;
    nf_shrink_forget(&s);
  }
  witness->is_minimal = !s.stopped;
  s.broken = s.broken || !nf_trial_make_explicit(s.trial, &witness->c, s.error);
  for (int i = 0; i <= witness->c.before; i++)
    nf_input_refill(&witness->c.calls[i]);
  return nf_shrink_end(&s);
}

// A case that fails in every order of threads is shown in one where its result is at least an
// element, since that is not the doing of a race.
static void look_past_race(nf_shrink *s) {
  nf_witness *w = s->best;
  for (uint32_t k = 0; k < NF_FEW_SCHEDULES && w->never_passes &&
                       !nf_is_arithmetic(nf_shrink_input(s)->spec.op) && w->failure.origin < 0;
       k++) {
    nf_input other = nf_input_copy(nf_shrink_input(s));
    const uint32_t schedule = other.spec.schedule =
        nf_on_device(k, nf_device_in(other.spec.schedule));
    const nf_outcome *outcome = nf_shrink_run(s, other);
    if (outcome && outcome->failure_count && outcome->failures->slice >= 0 &&
        outcome->failures->origin >= 0) {
      w->failure = outcome->failures[0];
      nf_shrink_input(s)->spec.schedule = schedule;
    }
  }
}

bool nf_characterize(const nf_shrink_budget *budget, nf_witness *witness) {
  nf_shrink s = nf_shrink_begin(budget, witness, NF_KEEP_VERDICT_ONLY);
  look_past_race(&s);
  if (nf_is_arithmetic(nf_shrink_input(&s)->spec.op)) {
    witness->needs_shape = nf_needs_other_shape(&s);
    look_for_race(&s);
  } else if (!s.stopped && !nf_is_dense(nf_shrink_input(&s))) {
    nf_find_boundary(&s);
    nf_find_plain_form(&s);
    witness->needs_total = nf_depends_on_total(&s);
    if (nf_view_count(&nf_shrink_input(&s)->spec.view) <= 1 << 20)
      look_for_race(&s);
  }
  return nf_shrink_end(&s);
}
