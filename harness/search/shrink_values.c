// Shrinks values: fewer marks (elements other than the fill), simpler numbers, earlier positions.
#include "harness/search/shrink_passes.h"
#include "reference/values.h"

enum { FEW = 32 };

static nf_bits special(const nf_spec *spec, int which) {
  return nf_special(nf_spec_format(spec), nf_op_is_max(spec->op), which);
}

// Most failures need only the element that should have won, and the one that did.
void nf_shrink_to_essentials(nf_shrink *s) {
  const nf_failure failure = s->best->failure;
  const nf_input *input = nf_shrink_input(s);
  const nf_spec spec = input->spec;
  const int64_t length = nf_view_length(&spec.view), start = nf_shrink_slice(s) * length;
  const int64_t places[] = {
      failure.expected.by == NF_BY_EXTREME ? failure.expected.first : -1,
      failure.expected.first_nan,
      failure.outputs & NF_INDEX_OUTPUT || failure.allowed.count ? failure.origin : -1,
      failure.allowed.count ? failure.winner : -1};
  nf_mark kept[NF_COUNT(places)];
  int count = 0;
  for (int i = 0; start >= 0 && i < NF_COUNT(places); i++)
    if (places[i] >= 0 && places[i] < length)
      kept[count++] = (nf_mark){start + places[i], nf_input_at(input, start + places[i])};
  const nf_bits fills[] = {0, special(&spec, NF_LOSING_ONE),
                           nf_input_at(input, nf_max(start, 0) + length / 2), input->fill,
                           special(&spec, NF_LOSING_FINITE)};
  for (int i = 0; i < NF_COUNT(fills); i++) {
    nf_input proposal = {.spec = spec, .fill = fills[i]};
    for (int k = 0; k < count; k++)
      nf_input_add(&proposal, kept[k].position, kept[k].bits);
    if (nf_shrink_try(s, proposal))
      return;
  }
}

// Delta debugging: turns runs of marks into the fill, long runs first.
static void drop_marks(nf_shrink *s) {
  for (int64_t run = nf_shrink_input(s)->mark_count; run >= 1 && !s->stopped;
       run = run > 1 ? (run + 1) / 2 : 0) {
    const int64_t steps = s->steps;
    for (int64_t start = 0; start < nf_shrink_input(s)->mark_count && !s->stopped;) {
      nf_input proposal = nf_input_copy(nf_shrink_input(s));
      for (int64_t i = start; i < nf_min(start + run, proposal.mark_count); i++)
        proposal.marks[i].bits = proposal.fill;
      if (!nf_shrink_try(s, proposal))
        start += run;
    }
    // If no run can go, shorter runs are costly to try, so the sizes are shrunk first.
    if (s->steps == steps && nf_shrink_input(s)->mark_count / run >= 2 * FEW)
      return;
  }
}

// Lists the distinct values and returns their number, or 0 if there are more than FEW.
static int list_values(const nf_input *input, nf_bits values[FEW]) {
  int count = 0;
  if (input->mark_count < nf_view_count(&input->spec.view))
    values[count++] = input->fill;
  for (int64_t i = 0; i < input->mark_count; i++) {
    int k = 0;
    while (k < count && values[k] != input->marks[i].bits)
      k++;
    if (k == FEW)
      return 0;
    if (k == count)
      values[count++] = input->marks[i].bits;
  }
  return count;
}

static nf_bits translate(nf_bits x, const nf_bits *from, const nf_bits *to, int count) {
  for (int k = 0; k < count; k++)
    if (x == from[k])
      return to[k];
  return x;
}

static nf_input translated(const nf_shrink *s, const nf_bits *from, const nf_bits *to, int count) {
  nf_input proposal = nf_input_copy(nf_shrink_input(s));
  proposal.fill = translate(proposal.fill, from, to, count);
  for (int64_t i = 0; i < proposal.mark_count; i++)
    proposal.marks[i].bits = translate(proposal.marks[i].bits, from, to, count);
  return proposal;
}

static bool try_translation(nf_shrink *s, const nf_bits *from, const nf_bits *to, int count) {
  return nf_shrink_try(s, translated(s, from, to, count));
}

// Sets place[i] to the number of values that are worse than value i. Returns how many are not NaN.
static int rank_values(const nf_spec *spec, const nf_bits *values, int count, int place[FEW]) {
  const nf_format *f = nf_spec_format(spec);
  const nf_order order = nf_order_of(&(nf_contract){0}, f, nf_op_is_max(spec->op));
  int numbers = 0;
  for (int i = 0; i < count; i++) {
    place[i] = 0;
    for (int k = 0; k < count; k++)
      place[i] += !nf_is_nan(f, values[k]) && !nf_is_nan(f, values[i]) &&
                  nf_rank(&order, values[k]) < nf_rank(&order, values[i]);
    numbers += !nf_is_nan(f, values[i]);
  }
  return numbers;
}

// The integer that ranks n-th from 0 under the op.
static nf_bits nth_best(const nf_spec *spec, int n) {
  return nf_nearest(nf_spec_format(spec), nf_op_is_max(spec->op) ? n : -n);
}

// Tests whether the case still fails with small integers for all values, where a NaN becomes the
// best or, if NaNs are skipped, the worst. Failing that, a skipped NaN becomes the losing infinity.
void nf_find_plain_form(nf_shrink *s) {
  enum { FROM_ZERO, BELOW_ZERO, NAN_AS_INF, WAYS };
  const nf_spec spec = nf_shrink_input(s)->spec;
  const nf_format *f = nf_spec_format(&spec);
  const bool skips = s->trial->setup->contract.nan == NF_NAN_SKIP;
  nf_bits from[FEW] = {0}, to[FEW];
  int place[FEW], count = list_values(nf_shrink_input(s), from);
  const int numbers = rank_values(&spec, from, count, place);
  for (int i = 0; i < count; i++)
    nf_store(f->size, to, i, from[i]);
  if (nf_shrink_slice(s) < 0 || !nf_classes(f, to, count))
    return;
  for (int way = 0; way < (skips ? WAYS : NAN_AS_INF); way++) {
    for (int i = 0; i < count; i++) {
      int rank = !nf_is_nan(f, from[i]) ? place[i] + (skips && numbers < count)
                 : skips                ? 0
                                        : numbers;
      to[i] = way != NAN_AS_INF       ? nth_best(&spec, way == FROM_ZERO ? rank : rank - count)
              : nf_is_nan(f, from[i]) ? special(&spec, NF_LOSING_INF)
                                      : from[i];
    }
    const nf_outcome *outcome = nf_shrink_run(s, translated(s, from, to, count));
    if (outcome && outcome->failure_count && outcome->failures[0].slice == nf_shrink_slice(s)) {
      s->best->plain_verdict = outcome->failures[0].verdict;
      s->best->plain_classes = outcome->failures[0].classes;
      return;
    }
  }
}

// Replaces all numbers at once, in the same order, with small integers or neighbours of 1 or 0.
static void renumber(nf_shrink *s) {
  const nf_spec spec = nf_shrink_input(s)->spec;
  const nf_format *f = nf_spec_format(&spec);
  nf_bits from[FEW], to[FEW];
  int place[FEW], count = list_values(nf_shrink_input(s), from);
  const int numbers = rank_values(&spec, from, count, place);
  const int firsts[] = {0, 1 - numbers, 1, -numbers};
  for (int way = 0; way < NF_COUNT(firsts) + (f->is_integer ? 0 : 2); way++) {
    for (int i = 0; i < count; i++) {
      if (nf_is_nan(f, from[i]))
        to[i] = from[i];
      else if (way < NF_COUNT(firsts))
        to[i] = nth_best(&spec, firsts[way] + place[i]);
      else if (way == NF_COUNT(firsts))
        to[i] = special(&spec, NF_WINNING_ONE) + (nf_bits)place[i];
      else
        to[i] = place[i] ? special(&spec, NF_WINNING_SUBNORMAL) + (nf_bits)place[i] - 1 : 0;
    }
    if (try_translation(s, from, to, count))
      return;
  }
}

static void simplify_each_value(nf_shrink *s) {
  const nf_spec spec = nf_shrink_input(s)->spec;
  nf_bits values[FEW];
  for (int i = list_values(nf_shrink_input(s), values) - 1; i >= 0; i--) {
    for (int which = 0; which < nf_min(nf_value_cost(&spec, values[i]), NF_SPECIAL_COUNT);
         which++) {
      nf_bits simpler = special(&spec, which);
      if (try_translation(s, &values[i], &simpler, 1))
        break;
    }
  }
}

// The fill should be the commonest value; and in a small case zero, so that every other element
// is a mark that can be dropped or moved.
static void choose_fill(nf_shrink *s) {
  nf_input *input = nf_shrink_input(s);
  if (nf_view_count(&input->spec.view) > NF_SMALL_CASE) {
    nf_input_refill(input);
    return;
  }
  nf_input refilled = nf_input_with_fill(input, 0);
  nf_input_free(input);
  *input = refilled;
}

// A run of equal elements may matter as a run, so in a small case each is also tried alone.
static void simplify_each_element(nf_shrink *s) {
  const nf_spec spec = nf_shrink_input(s)->spec;
  for (int64_t i = nf_shrink_input(s)->mark_count - 1; i >= 0 && i < FEW; i--) {
    for (int which = 1;
         i < nf_shrink_input(s)->mark_count &&
         which < nf_min(nf_value_cost(&spec, nf_shrink_input(s)->marks[i].bits), NF_SPECIAL_COUNT);
         which++) {
      nf_input proposal = nf_input_copy(nf_shrink_input(s));
      proposal.marks[i].bits = special(&spec, which);
      nf_shrink_try(s, proposal);
    }
  }
}

// Where the fill matters, perhaps only some of it does: this keeps a half, a quarter and so on of
// it, at either end, and makes the rest zero.
static void zero_parts_of_fill(nf_shrink *s) {
  const int64_t count = nf_view_count(&nf_shrink_input(s)->spec.view);
  for (int64_t kept = 1; kept <= count / 2 && kept <= 1 << 16 && nf_shrink_input(s)->fill;
       kept *= 2) {
    for (int64_t start = 0; start < count && nf_shrink_input(s)->fill; start += count - kept) {
      const nf_input *input = nf_shrink_input(s);
      nf_input proposal = {.spec = input->spec};
      for (int64_t i = start; i < start + kept && i < count; i++)
        nf_input_add(&proposal, i, nf_input_at(input, i));
      for (int64_t i = 0; i < input->mark_count; i++)
        if (input->marks[i].position < start || input->marks[i].position >= start + kept)
          nf_input_add(&proposal, input->marks[i].position, input->marks[i].bits);
      nf_shrink_try(s, proposal);
    }
  }
}

void nf_shrink_values(nf_shrink *s) {
  nf_input_make_sparse(nf_shrink_input(s));
  choose_fill(s);
  drop_marks(s);
  zero_parts_of_fill(s);
  renumber(s);
  simplify_each_value(s);
  simplify_each_element(s);
}

// Moves marks first..last back together, if they stay behind the mark before them.
static bool try_move(nf_shrink *s, int64_t first, int64_t last, int64_t distance) {
  const nf_input *input = nf_shrink_input(s);
  if (last >= input->mark_count || distance < 1 ||
      input->marks[first].position - distance <= (first ? input->marks[first - 1].position : -1))
    return false;
  nf_input proposal = nf_input_copy(input);
  for (int64_t i = first; i <= last; i++)
    proposal.marks[i].position -= distance;
  return nf_shrink_try(s, proposal);
}

void nf_shrink_positions(nf_shrink *s) {
  const int64_t count = nf_shrink_input(s)->mark_count;
  for (int64_t i = 0; i < count && count <= FEW / 4 && nf_shrink_input(s)->mark_count == count;
       i++) {
    const int64_t position = nf_shrink_input(s)->marks[i].position;
    const int64_t floor = i ? nf_shrink_input(s)->marks[i - 1].position + 1 : 0;
    if (try_move(s, i, count - 1, position - floor) || try_move(s, i, i, position - floor))
      continue;
    for (int bit = nf_bit_width(position - floor) - 1; bit >= 0; bit--)
      if (!try_move(s, i, count - 1, (int64_t)1 << bit))
        try_move(s, i, i, (int64_t)1 << bit);
  }
}
