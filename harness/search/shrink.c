#include "harness/search/shrink.h"

#include "harness/base/text.h"
#include "harness/case/extras.h"
#include "reference/values.h"

#include <math.h>
#include <xxhash.h>

enum { REJECTED_SLOTS = 1 << 14, COSTS = 12 };

int nf_value_cost(const nf_spec *spec, nf_bits x) {
  const nf_format *f = nf_spec_format(spec);
  // This may run on millions of elements, so most are rejected without a search of the table.
  nf_bits digits = x & (nf_least_normal(f) - 1), all = nf_least_normal(f) - 1;
  if (!f->is_integer && digits > 1 && digits < all - 1 && digits != nf_quiet_bit(f) &&
      digits != nf_quiet_bit(f) - 1)
    return NF_SPECIAL_COUNT;
  int which = 0;
  while (which < NF_SPECIAL_COUNT && nf_special(f, nf_op_is_max(spec->op), which) != x)
    which++;
  return which + (f->is_integer && which == NF_SPECIAL_COUNT
                      ? nf_bit_width((int64_t)(nf_absolute_value(f, x) >> 1))
                      : 0);
}

typedef struct {
  double values, marks, positions;
} value_costs;

static void add_value_costs(const nf_input *input, value_costs *c) {
  const int64_t count = nf_view_count(&input->spec.view);
  const bool is_small = count <= NF_SMALL_CASE; // then its marks are its nonzero elements
  c->values += (double)(count - input->mark_count) * nf_value_cost(&input->spec, input->fill);
  for (int64_t i = 0; i < input->mark_count; i++) {
    c->values += nf_value_cost(&input->spec, input->marks[i].bits);
    c->marks += !is_small;
    c->positions += is_small ? 0 : (double)input->marks[i].position;
  }
  for (int64_t i = 0; is_small && i < count; i++) {
    c->marks += nf_input_at(input, i) != 0;
    c->positions += nf_input_at(input, i) ? (double)i : 0;
  }
}

// Costs are compared lexicographically. Every step lowers them, so the search ends.
static void cost(const nf_input *input, double costs[COSTS]) {
  const nf_spec *spec = &input->spec;
  const nf_view *view = &spec->view;
  const nf_param *params = nf_ops[spec->op]->params;
  const int64_t count = nf_view_count(view);
  double dims = 0, strides = 0, sizes = 0;
  value_costs c = {0};
  for (int part = 0; part < nf_part_count(input); part++)
    add_value_costs(nf_part(input, part), &c);
  for (int i = 0; params[i].name; i++) {
    c.values += params[i].kind == NF_ELEMENT ? nf_value_cost(spec, (nf_bits)spec->params[i]) : 0;
    sizes += params[i].kind == NF_SIZE ? (double)spec->params[i] : 0;
  }
  for (int d = 0; d < view->rank; d++) {
    dims += (double)view->shape[d];
    strides += (double)llabs(view->strides[d]) + (view->strides[d] <= 0 ? 1.5 : 0);
  }
  unsigned layout = nf_view_layout(view);
  const double all[COSTS] = {(double)count,
                             sizes,
                             params->name ? (double)nf_output_count(spec) : 0,
                             __builtin_popcount(layout),
                             view->rank,
                             dims,
                             -(double)view->axes, // the last axes are the plainest to reduce
                             strides + (double)view->offset,
                             c.values,
                             c.marks,
                             c.positions,
                             input->spec.schedule};
  memcpy(costs, all, sizeof all);
}

static bool is_simpler(const nf_input *a, const nf_input *b) {
  int64_t count_a = nf_view_count(&a->spec.view), count_b = nf_view_count(&b->spec.view);
  if (count_a != count_b)
    return count_a < count_b;
  if (nf_is_dense(a) || nf_is_dense(b))
    return !nf_is_dense(a) || (!a->dense && b->dense) ||
           nf_output_count(&a->spec) < nf_output_count(&b->spec);
  double of_a[COSTS], of_b[COSTS];
  cost(a, of_a);
  cost(b, of_b);
  for (int i = 0; i < COSTS; i++)
    if (of_a[i] != of_b[i])
      return of_a[i] < of_b[i];
  return false;
}

// If no class of special value may come back, losing one is progress, whatever the other costs.
static bool is_plainer(const nf_shrink *s, const nf_input *proposal) {
  const nf_input *now = &s->best->c.calls[s->which];
  if (s->keeping != NF_KEEP_VALUE_CLASSES || nf_is_dense(proposal) || nf_is_dense(now) ||
      proposal->mark_count > now->mark_count ||
      memcmp(&proposal->spec.view, &now->spec.view, sizeof now->spec.view) != 0 ||
      now->mark_count > NF_SMALL_CASE)
    return false;
  return nf_bit_count(nf_input_classes(proposal)) < nf_bit_count(nf_input_classes(now));
}

static bool gains_a_class(const nf_shrink *s, const nf_input *proposal) {
  return s->has_lost_a_class &&
         nf_input_classes(proposal) & ~nf_input_classes(&s->best->c.calls[s->which]);
}

static uint64_t hash(const nf_shrink *s, const nf_input *input) {
  const nf_view *view = &input->spec.view;
  const uint64_t head[] = {(uint64_t)s->which,     (uint64_t)view->rank, view->axes,
                           (uint64_t)view->offset, input->spec.schedule, input->fill};
  uint64_t h = XXH3_64bits(head, sizeof head);
  h = XXH3_64bits_withSeed(view->shape, (size_t)view->rank * sizeof *view->shape, h);
  h = XXH3_64bits_withSeed(view->strides, (size_t)view->rank * sizeof *view->strides, h);
  h = XXH3_64bits_withSeed(input->spec.params, sizeof input->spec.params, h);
  for (int part = 1; part < nf_part_count(input); part++)
    h = h * 31 + hash(s, nf_part(input, part));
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

// How many times its tolerance a number is off, up to a few. A step must not lessen that, or the
// case would end just outside the tolerance, where it looks like noise.
static double excess_of(const nf_failure *f) {
  const nf_format *format = &nf_formats[f->value_type];
  const double low = nf_to_double(format, f->allowed.low),
               high = nf_to_double(format, f->allowed.high);
  return fmin(fabs(nf_to_double(format, f->got.value) - (low + high) / 2) / ((high - low) / 2), 4);
}

static const nf_failure *alike(const nf_shrink *s) {
  static const unsigned barred[] = {
      [NF_KEEP_VALUE_CLASSES] = ~0U, [NF_KEEP_NUMBERS] = NF_HOLDS_NAN, [NF_KEEP_VERDICT_ONLY] = 0};
  const nf_failure *was = &s->best->failure, *all = s->outcome.failures;
  for (const nf_failure *f = all; f < all + s->outcome.failure_count; f++)
    if (nf_same_verdict(f->verdict, was->verdict) && !nf_causes_differ(f->cause, was->cause) &&
        !(f->classes & ~was->classes & barred[s->keeping]) &&
        !(f->verdict.kind == NF_INACCURATE &&
          nf_is_arithmetic(nf_case_input(&s->best->c)->spec.op) &&
          excess_of(f) < 0.75 * excess_of(was) && excess_of(f) < 3) &&
        (s->keeping != NF_KEEP_VALUE_CLASSES || f->sign == was->sign))
      return f;
  return NULL;
}

static bool still_fails(nf_shrink *s, const nf_case *c) {
  const nf_failure *failure = run(s, c) ? alike(s) : NULL;
  if (failure && s->best->never_passes && !nf_fails_in_every_order(c, s->trial, NF_FEW_SCHEDULES))
    return false;
  if (failure) {
    s->best->failure = *failure;
    nf_outcome_message(&s->outcome, failure, s->best->message);
    s->steps++;
  }
  return failure != NULL;
}

// Completes the proposal with the call's other inputs. False if it cannot be run.
static bool prepare(const nf_shrink *s, nf_input *proposal) {
  static _Thread_local nf_error ignored;
  const nf_input *call = &s->best->c.calls[s->which];
  nf_input_normalize(proposal);
  if (s->part) {
    nf_input whole = nf_input_copy(call);
    nf_input_free(nf_part(&whole, s->part));
    *nf_part(&whole, s->part) = *proposal;
    *proposal = whole;
  } else if (call->extras && !proposal->extras) {
    nf_input_copy_extras(proposal, call);
  }
  nf_spec_fit(&proposal->spec);
  if (s->stopped || nf_limits_refusal(&s->trial->setup->limits, &proposal->spec) ||
      !nf_extras_check(proposal, &ignored))
    return false;
  nf_input_resolve_aliases(proposal);
  return true;
}

bool nf_shrink_try(nf_shrink *s, nf_input proposal) {
  bool by_class = false;
  bool taken = false;
  if (prepare(s, &proposal) && !gains_a_class(s, &proposal) &&
      (is_simpler(&proposal, &s->best->c.calls[s->which]) ||
       (by_class = is_plainer(s, &proposal)))) {
    uint64_t h = hash(s, &proposal), *slot = &s->rejected[h % REJECTED_SLOTS];
    nf_case c = s->best->c;
    c.calls[s->which] = proposal;
    taken = *slot != h && still_fails(s, &c);
    *slot = h;
    s->has_lost_a_class |= taken && by_class;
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

bool nf_shrink_try_case(nf_shrink *s, nf_case proposal) {
  bool taken = still_fails(s, &proposal);
  nf_case_free(taken ? &s->best->c : &proposal);
  if (taken)
    s->best->c = proposal;
  return taken;
}

void nf_shrink_forget(nf_shrink *s) {
  memset(s->rejected, 0, REJECTED_SLOTS * sizeof *s->rejected);
}

nf_shrink nf_shrink_begin(const nf_shrink_budget *budget, nf_witness *witness, nf_keeping keeping) {
  return (nf_shrink){.trial = budget->trial,
                     .best = witness,
                     .which = witness->c.before,
                     .cold = budget->cold,
                     .keeping = keeping,
                     .deadline = budget->deadline,
                     .stopped = nf_now() > budget->deadline,
                     .error = budget->error,
                     .rejected = nf_alloc(REJECTED_SLOTS * sizeof(uint64_t))};
}

bool nf_shrink_end(nf_shrink *s) {
  free(s->rejected);
  return !s->broken;
}
