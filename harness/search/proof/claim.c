#include "harness/search/proof/claim.h"

#include "reference/expected.h"

enum { WINNER, POSITION, HAS_NAN, HAS_TWIN, OTHER_NAN, TWINS_POSITION }; // the named variables

static nf_expr is_nan(const nf_claim *c, nf_expr x) { return nf_is_nan_as(c->g, c->dtype, x); }
static nf_expr constant(const nf_claim *c, nf_bits bits) {
  return nf_literal(c->g, 8 * c->slice.format->size, bits);
}
static nf_expr is_zero(const nf_claim *c, nf_expr x) {
  return nf_equals(c->g, c->slice.format->is_integer ? x : nf_magnitude_of(c->g, x), 0);
}

nf_expr nf_is_signalling_as(nf_exprs *g, nf_dtype type, nf_expr x) {
  return nf_formats[type].is_integer
             ? NF_FALSE
             : nf_and(g, nf_is_nan_as(g, type, x),
                      nf_not(g, nf_extract(g, x, nf_formats[type].mantissa - 1, 1)));
}

static nf_expr negated(const nf_claim *c, nf_expr x) {
  return c->slice.format->is_integer ? nf_apply(c->g, NF_X_SUB, 0, constant(c, 0), x)
                                     : nf_with(c->g, NF_X_XOR, x, c->slice.format->sign);
}

static nf_expr absolute(const nf_claim *c, nf_expr x) {
  const nf_format *f = c->slice.format;
  return f->is_unsigned  ? x
         : f->is_integer ? nf_select(c->g, nf_sign_of(c->g, x), negated(c, x), x)
                         : nf_magnitude_of(c->g, x);
}

// An element as the op sees it.
static nf_expr seen(const nf_claim *c, nf_expr x) { return c->of_magnitudes ? absolute(c, x) : x; }

nf_expr nf_ranks_below(const nf_claim *c, nf_expr a, nf_expr b) {
  nf_exprs *g = c->g;
  const nf_format *f = c->slice.format;
  const nf_contract *k = c->slice.contract;
  nf_expr low = c->slice.is_max ? a : b, high = c->slice.is_max ? b : a;
  if (k->by_magnitude)
    low = absolute(c, low), high = absolute(c, high);
  if (f->is_integer)
    return nf_less(g, !f->is_unsigned && !k->by_magnitude, low, high);
  return nf_or(g, nf_compare(g, NF_X_FLOAT_LESS, c->dtype, low, high),
               k->zeros == NF_ZEROS_ORDERED
                   ? nf_and(g, nf_equals(g, low, f->sign), nf_equals(g, high, 0))
                   : NF_FALSE);
}

static bool may_flush(const nf_claim *c) {
  return nf_may_flush(&c->slice) && !c->slice.format->is_integer;
}

// What a number may be read as, at its best or at its worst.
static nf_expr read_as(const nf_claim *c, nf_expr x, bool at_best) {
  if (!may_flush(c) || c->subnormals == NF_ALL_KEPT)
    return x;
  const nf_expr zero = nf_flushed(c->g, c->dtype, x);
  return c->subnormals == NF_ALL_FLUSHED
             ? zero
             : nf_select(c->g, at_best ? nf_ranks_below(c, x, zero) : nf_ranks_below(c, zero, x),
                         zero, x);
}

static nf_expr may_reach(const nf_claim *c, nf_expr x, nf_expr other) {
  return nf_not(c->g, nf_ranks_below(c, read_as(c, x, true), read_as(c, other, false)));
}

nf_expr nf_is_stand_in(const nf_claim *c, nf_expr value, nf_expr element) {
  nf_exprs *g = c->g;
  const nf_contract *k = c->slice.contract;
  const nf_expr x = may_flush(c)
                        ? nf_select(g, is_zero(c, value), nf_flushed(g, c->dtype, element), element)
                        : element;
  nf_expr is = nf_equal(g, value, x);
  if (k->zeros == NF_ZEROS_EITHER)
    is = nf_or(g, is, nf_and(g, is_zero(c, value), is_zero(c, x)));
  if (k->by_magnitude)
    is = nf_or(g, is, nf_equal(g, value, absolute(c, x)));
  return nf_select(g, is_nan(c, element), is_nan(c, value), is);
}

static bool takes_first_operand(const nf_claim *c) {
  return c->slice.contract->nan == NF_NAN_FIRST_OPERAND && c->slice.length <= 2;
}

nf_expr nf_covers(const nf_claim *c, nf_expr x) {
  const nf_contract *k = c->slice.contract;
  const nf_format *f = c->slice.format;
  if (f->is_integer)
    return c->of_magnitudes && !f->is_unsigned ? nf_not(c->g, nf_equals(c->g, x, f->sign))
                                               : NF_TRUE;
  if (k->nan == NF_NAN_NOT_ALLOWED || (k->nan == NF_NAN_FIRST_OPERAND && !takes_first_operand(c)))
    return nf_not(c->g, is_nan(c, x));
  return k->signalling == NF_SIGNALLING_UNSPECIFIED
             ? nf_not(c->g, nf_is_signalling_as(c->g, c->dtype, x))
             : NF_TRUE;
}

// The order that decides the winner. A NaN is at its top if it propagates, and else at its bottom.
static nf_expr is_worse(const nf_claim *c, nf_expr a, nf_expr b) {
  nf_exprs *g = c->g;
  const bool nan_wins = c->slice.contract->nan == NF_NAN_PROPAGATE;
  const nf_expr is_below =
      nf_ranks_below(c, read_as(c, seen(c, a), false), read_as(c, seen(c, b), false));
  return nf_and(g, nf_not(g, is_nan(c, nan_wins ? a : b)),
                nf_or(g, is_nan(c, nan_wins ? b : a), is_below));
}

static nf_expr last_wins_tie(const nf_claim *c, nf_expr x) {
  const nf_tie_rule rules[] = {c->slice.contract->nan_ties, c->slice.contract->ties};
  nf_expr by_rule[2];
  for (int i = 0; i < 2; i++)
    by_rule[i] = nf_truth(rules[i] == NF_TIES_ANY ? c->prefers_last : rules[i] == NF_TIES_LAST);
  return nf_select(c->g, is_nan(c, x), by_rule[0], by_rule[1]);
}

// Only a lone value that must be some member's has to tell a twin from the winner.
static bool minds_twins(const nf_claim *c) {
  const nf_contract *k = c->slice.contract;
  return c->slice.outputs == NF_VALUE_OUTPUT && !c->of_magnitudes &&
         (!may_flush(c) || c->subnormals == NF_ALL_KEPT) &&
         (k->by_magnitude || (k->zeros == NF_ZEROS_EQUAL && !c->slice.format->is_integer));
}

static nf_expr is_twin(const nf_claim *c, const nf_winner *w, nf_expr x) {
  nf_exprs *g = c->g;
  const nf_expr differs = nf_or(g, is_worse(c, x, w->x), is_worse(c, w->x, x));
  return minds_twins(c) ? nf_and(g, nf_equal(g, x, negated(c, w->x)),
                                 nf_not(g, nf_or(g, differs, is_nan(c, x))))
                        : NF_FALSE;
}

nf_winner nf_winner_among(const nf_claim *c, const nf_member_run *runs, int count) {
  nf_exprs *g = c->g;
  nf_winner w = {.has_nan = NF_FALSE, .has_twin = NF_FALSE};
  for (const nf_member_run *r = runs; r < runs + count; r++) {
    const nf_expr is_last = last_wins_tie(c, r->x), at = nf_select(g, is_last, r->last, r->first);
    const nf_expr wins = r == runs ? NF_TRUE
                                   : nf_select(g, is_last, nf_not(g, is_worse(c, r->x, w.x)),
                                               is_worse(c, w.x, r->x));
    w.x = r == runs ? r->x : nf_select(g, wins, r->x, w.x);
    w.position = r == runs ? at : nf_select(g, wins, at, w.position);
    w.has_nan = nf_or(g, w.has_nan, is_nan(c, r->x));
  }
  for (const nf_member_run *r = runs; r < runs + count; r++)
    w.has_twin = nf_or(g, w.has_twin, is_twin(c, &w, r->x));
  if (takes_first_operand(c)) {
    w.x = nf_select(g, w.has_nan, runs->x, w.x);
    w.position = nf_select(g, w.has_nan, runs->first, w.position);
  }
  return w;
}

nf_winner nf_any_winner(const nf_claim *c, int position_bits) {
  nf_exprs *g = c->g;
  const bool minds_nan =
      c->slice.contract->nan == NF_NAN_UNSPECIFIED && !c->slice.format->is_integer;
  return (nf_winner){nf_leaf(g, NF_X_VARIABLE, 8 * c->slice.format->size, WINNER),
                     nf_resize(g, nf_leaf(g, NF_X_VARIABLE, position_bits, POSITION), 64, false),
                     minds_nan ? nf_leaf(g, NF_X_VARIABLE, 1, HAS_NAN) : NF_FALSE,
                     minds_twins(c) ? nf_leaf(g, NF_X_VARIABLE, 1, HAS_TWIN) : NF_FALSE};
}

nf_expr nf_can_win(const nf_claim *c, const nf_winner *w) {
  return nf_and(c->g, nf_yields_to(c, w, w->x, w->position),
                nf_implies(c->g, w->has_twin, is_twin(c, w, negated(c, w->x))));
}

nf_expr nf_yields_to(const nf_claim *c, const nf_winner *w, nf_expr x, nf_expr position) {
  nf_exprs *g = c->g;
  const nf_expr would_win_tie =
      nf_apply(g, NF_X_XOR, 0, nf_less(g, false, position, w->position), last_wins_tie(c, w->x));
  nf_expr all =
      nf_select(g, nf_equal(g, position, w->position), nf_equal(g, x, w->x),
                nf_select(g, would_win_tie, is_worse(c, x, w->x), nf_not(g, is_worse(c, w->x, x))));
  if (c->slice.contract->nan == NF_NAN_UNSPECIFIED)
    all = nf_and(g, all, nf_implies(g, is_nan(c, x), w->has_nan));
  return nf_and(g, nf_and(g, all, nf_covers(c, x)), nf_implies(g, is_twin(c, w, x), w->has_twin));
}

// One result for one slice. The winner and the returned element are as the op sees them.
typedef struct {
  const nf_claim *c;
  nf_winner w;
  const nf_member_run *runs;
  int count;
  nf_returned got;
  bool has_value, has_index;
} judging;

// These four say whether the result may be that member.
typedef nf_expr member_test(const judging *j, nf_expr x, nf_expr position);

static nf_expr tie_allows(const judging *j, nf_tie_rule rule, nf_expr position) {
  nf_exprs *g = j->c->g;
  return rule == NF_TIES_ANY     ? NF_TRUE
         : rule == NF_TIES_FIRST ? nf_not(g, nf_less(g, false, j->w.position, position))
                                 : nf_not(g, nf_less(g, false, position, j->w.position));
}

static nf_expr may_choose(const judging *j, nf_expr x, nf_expr position) {
  const nf_claim *c = j->c;
  nf_exprs *g = c->g;
  const nf_expr is_above = nf_ranks_below(c, read_as(c, j->w.x, false), read_as(c, x, true)),
                ties = nf_and(g, may_reach(c, x, j->w.x),
                              tie_allows(j, c->slice.contract->ties, position));
  const nf_expr by_rules =
      nf_select(g, is_nan(c, j->w.x),
                nf_and(g, is_nan(c, x), tie_allows(j, c->slice.contract->nan_ties, position)),
                nf_and(g, nf_not(g, is_nan(c, x)), nf_or(g, is_above, ties)));
  return takes_first_operand(c)
             ? nf_select(g, j->w.has_nan, nf_equal(g, position, j->w.position), by_rules)
             : by_rules;
}

static nf_expr is_shown(const judging *j, nf_expr x, nf_expr position) {
  (void)position;
  return nf_is_stand_in(j->c, j->got.value, x);
}

static nf_expr is_chosen(const judging *j, nf_expr x, nf_expr position) {
  return nf_and(j->c->g, may_choose(j, x, position), is_shown(j, x, position));
}

static nf_expr is_chosen_exactly(const judging *j, nf_expr x, nf_expr position) {
  return nf_and(j->c->g, may_choose(j, x, position), nf_equal(j->c->g, j->got.value, x));
}

static nf_expr has_member(const judging *j, member_test *test) {
  const nf_claim *c = j->c;
  nf_exprs *g = c->g;
  nf_expr has = test(j, j->w.x, j->w.position);
  for (const nf_member_run *r = j->runs; r && r < j->runs + j->count; r++)
    has =
        nf_or(g, has, nf_or(g, test(j, seen(c, r->x), r->first), test(j, seen(c, r->x), r->last)));
  if (j->runs)
    return has;
  if (j->has_index)
    return nf_or(g, has, nf_and(g, j->got.is_member, test(j, j->got.element, j->got.position)));
  // These are members too, but all that is known of them is that they exist.
  const nf_expr anywhere = nf_leaf(g, NF_X_VARIABLE, 64, TWINS_POSITION),
                any = nf_leaf(g, NF_X_VARIABLE, nf_width(g, j->w.x), OTHER_NAN),
                nan = nf_select(g, is_nan(c, any), any, constant(c, nf_nan(c->slice.format)));
  return nf_or(g, nf_or(g, has, nf_and(g, j->w.has_twin, test(j, negated(c, j->w.x), anywhere))),
               nf_and(g, j->w.has_nan, test(j, nan, anywhere)));
}

static nf_expr is_allowed_nan(const judging *j) {
  const nf_claim *c = j->c;
  nf_exprs *g = c->g;
  const nf_nan_bits_rule rule = c->slice.contract->nan_bits;
  nf_expr is = NF_TRUE;
  if (rule == NF_NAN_BITS_QUIET)
    is = nf_or(g, nf_not(g, nf_is_signalling_as(g, c->dtype, j->got.value)),
               c->slice.length == 1 ? nf_equal(g, j->got.value, j->w.x) : NF_FALSE);
  else if (rule == NF_NAN_BITS_CANONICAL)
    is = nf_equals(g, j->got.value, c->slice.format->sign - 1);
  else if (rule == NF_NAN_BITS_INPUT && c->slice.length)
    is = has_member(j, is_chosen_exactly);
  return nf_and(g, is_nan(c, j->got.value), is);
}

// The contract selects an element.
static nf_expr by_selection(const judging *j) {
  nf_exprs *g = j->c->g;
  const nf_returned *got = &j->got;
  const nf_expr value = j->has_value ? nf_select(g, is_nan(j->c, j->w.x), is_allowed_nan(j),
                                                 j->has_index ? NF_TRUE : has_member(j, is_chosen))
                                     : NF_TRUE;
  return !j->has_index
             ? value
             : nf_and(g, nf_and(g, value, got->is_member),
                      (j->has_value ? is_chosen : may_choose)(j, got->element, got->position));
}

static nf_expr by_initial(const judging *j, nf_expr initial) {
  const nf_claim *c = j->c;
  if (!j->has_value)
    return NF_TRUE;
  const nf_expr is_number = c->slice.length ? nf_not(c->g, is_nan(c, j->w.x)) : NF_FALSE;
  return nf_or(c->g, nf_is_stand_in(c, j->got.value, initial),
               is_number == NF_FALSE
                   ? NF_FALSE
                   : nf_and(c->g, nf_and(c->g, is_number, may_reach(c, j->got.value, initial)),
                            has_member(j, is_chosen)));
}

static bool is_set(const nf_fallback *f) {
  return f->value.kind != NF_CONSTANT_NONE || f->has_index;
}

// For a slice that is empty, or all NaN.
static nf_expr by_fallback(const judging *j, const nf_fallback *f) {
  const nf_claim *c = j->c;
  nf_bits bits = 0;
  nf_expr value = NF_TRUE, index = NF_TRUE;
  if (j->has_value && nf_constant_bits(&c->slice, f->value, &bits))
    value = nf_is_nan(c->slice.format, bits) ? is_allowed_nan(j)
                                             : nf_is_stand_in(c, j->got.value, constant(c, bits));
  else if (j->has_value && c->slice.length)
    value = is_nan(c, j->got.value);
  if (j->has_index && (f->has_index || c->slice.length))
    index = f->has_index ? nf_equals(c->g, j->got.index, (uint64_t)f->index) : j->got.is_member;
  return nf_and(c->g, value, index);
}

// The slice holds a NaN, and the contract does not say what then.
static nf_expr by_silence(const judging *j, nf_expr initial, nf_expr initial_wins) {
  const nf_claim *c = j->c;
  nf_exprs *g = c->g;
  const nf_expr x = j->has_value ? j->got.value : j->got.element;
  nf_expr is = nf_or(g, nf_or(g, is_nan(c, x), is_nan(c, j->w.x)), may_reach(c, x, j->w.x));
  is = j->has_index ? nf_and(g, is, j->got.is_member) : is;
  if (!j->has_value)
    return nf_or(g, is, initial_wins);
  is = nf_and(g, is, j->has_index ? is_shown(j, j->got.element, 0) : has_member(j, is_shown));
  return initial ? nf_select(g, nf_is_stand_in(c, x, initial), initial_wins, is) : is;
}

static nf_expr initial_of(const nf_claim *c) {
  nf_bits bits = 0;
  return nf_constant_bits(&c->slice, c->slice.contract->initial, &bits) ? constant(c, bits) : 0;
}

static nf_expr does_initial_win(const nf_claim *c, nf_expr winner) {
  return initial_of(c) ? nf_or(c->g, is_nan(c, winner), may_reach(c, initial_of(c), winner))
                       : NF_FALSE;
}

nf_expr nf_allows(const nf_claim *c, const nf_winner *w, const nf_member_run *runs, int count,
                  const nf_returned *got) {
  nf_exprs *g = c->g;
  const nf_contract *k = c->slice.contract;
  const nf_expr initial = initial_of(c);
  judging j = {c,
               {0},
               runs,
               count,
               *got,
               c->slice.outputs & NF_VALUE_OUTPUT,
               c->slice.outputs & NF_INDEX_OUTPUT};
  if (!c->slice.length)
    return initial && !is_set(&k->empty) ? by_initial(&j, initial) : by_fallback(&j, &k->empty);
  j.w = *w;
  j.w.x = seen(c, w->x);
  j.got.element = j.has_index ? seen(c, got->element) : 0;
  const nf_expr selected = by_selection(&j), initial_wins = does_initial_win(c, j.w.x),
                of_numbers = initial ? nf_select(g, initial_wins, by_initial(&j, initial), selected)
                                     : selected;
  if (k->nan == NF_NAN_UNSPECIFIED)
    return nf_select(g, w->has_nan, by_silence(&j, initial, initial_wins), of_numbers);
  if (k->nan != NF_NAN_SKIP)
    return nf_select(g, takes_first_operand(c) ? w->has_nan : is_nan(c, w->x), selected,
                     of_numbers);
  return initial && !is_set(&k->all_nan)
             ? of_numbers
             : nf_select(g, is_nan(c, w->x), by_fallback(&j, &k->all_nan), of_numbers);
}

static nf_expr allows_of_pair(const nf_claim *c, nf_expr a, nf_expr b, nf_expr value,
                              nf_winner *w) {
  const nf_expr places[] = {nf_literal(c->g, 64, 0), nf_literal(c->g, 64, 1)};
  const nf_member_run pair[] = {{a, places[0], places[0]}, {b, places[1], places[1]}};
  *w = nf_winner_among(c, pair, 2);
  return nf_allows(c, w, pair, 2, &(nf_returned){value});
}

// The twin of nf_before_ceiling, and then of the verdict on what that gives.
nf_expr nf_allows_clamped(const nf_claim *c, nf_expr x, nf_expr lo, nf_expr hi, nf_expr value) {
  nf_exprs *g = c->g;
  const nf_contract *k = c->slice.contract;
  nf_winner w;
  const nf_expr is_first_result = allows_of_pair(c, x, lo, value, &w),
                initial_wins = does_initial_win(c, w.x);
  nf_expr between = nf_select(g, is_first_result, value, w.x);
  between = initial_of(c) ? nf_select(g, initial_wins, initial_of(c), between) : between;
  if (k->nan == NF_NAN_UNSPECIFIED) {
    between = nf_select(g, w.has_nan, nf_select(g, nf_is_stand_in(c, value, lo), lo, x), between);
  } else if (k->nan != NF_NAN_SKIP) {
    const nf_expr nan = k->nan_bits == NF_NAN_BITS_QUIET
                            ? nf_with(g, NF_X_OR, x, nf_quiet_bit(c->slice.format))
                            : x;
    between = nf_select(g, w.has_nan, nan, between);
  }
  nf_claim second = *c;
  second.slice.is_max = false;
  return allows_of_pair(&second, between, hi, value, &w);
}
