#include "reference/verdict.h"

const nf_kind_text nf_kinds[NF_KIND_COUNT] = {
    [NF_PASS] = {"pass", ""},
    [NF_NAN_DROPPED] = {"nan-dropped", "The result must be a NaN, and is a number."},
    [NF_NAN_RETURNED] = {"nan-returned", "The result must be a number, and is a NaN."},
    [NF_WRONG_VALUE] = {"wrong-value",
                        "The value must be one that the reference and the contract allow."},
    [NF_ZERO_SIGN] = {"zero-sign", "The zero must have the sign that the contract selects."},
    [NF_NAN_BITS] = {"nan-bits", "The NaN must have the bits that the contract promises."},
    [NF_WRONG_INDEX] = {"wrong-index", "The index must be that of a winning element."},
    [NF_WRONG_TIE] = {"wrong-tie", "Among equal winners, the tie rule decides the index."},
    [NF_INDEX_OUT_OF_RANGE] = {"index-out-of-range", "The index must lie inside the slice."},
    [NF_VALUE_INDEX_MISMATCH] = {"value-index-mismatch",
                                 "The value must be the element at the index."},
    [NF_VALUE_NOT_IN_SLICE] = {"value-not-in-slice", "The value must come from the slice."},
    [NF_NOT_EXTREME] = {"not-extreme", "The result must be a NaN or the best of the numbers."},
    [NF_UNSTABLE] = {"unstable", "The same input must give the same result on every call."},
    [NF_UNWRITTEN_OUTPUT] = {"unwritten-output", "Every output must be written."},
    [NF_WRITE_OUTSIDE] = {"write-outside",
                          "Memory around the outputs and `scratch` must not be written."},
    [NF_INPUT_CHANGED] = {"input-changed", "The input must not be changed."},
    [NF_CRASH] = {"crash", "The call must not end the process or fault on the device."},
    [NF_HANG] = {"hang", "The call must return."},
    [NF_CALL_ERROR] = {"error", "The call must succeed on input that the target accepts."},
    [NF_LEAK] = {"leak", "Memory must not keep growing while one call is repeated."},
    [NF_DIFFERS] = {"differs", "Both targets must give the same result."},
    [NF_DUPLICATE_INDEX] = {"duplicate-index", "No index may be given twice."},
    [NF_WRONG_ORDER] = {"wrong-order", "The results must be in order."},
    [NF_INACCURATE] = {"inaccurate", "The value must be within the error bound."},
    [NF_RACE] = {"race",
                 "Threads must not share memory with nothing to order a write and another access."},
    [NF_READ_OUTSIDE] =
        {"read-outside",
         "Memory outside a tensor must not be read, even if what is read is discarded."},
    [NF_CHECK_FAILED] = {"check-failed", "The outputs must pass the function that --check names."},
};

const char *const nf_skip_reasons[NF_ALL_SKIP_RULES] = {
    [NF_SKIP_UNDEFINED] = "undefined, as the reference gives NaN for numbers",
    [NF_SKIP_DECLINED] = "declined by the reference",
    [NF_SKIP_SENSITIVE] = "rounding or the order of operations decides the result",

    [NF_SKIP_SIGNALLING] = "a signalling NaN, and the contract's signalling_nan is unspecified",
    [NF_SKIP_NAN] = "a NaN, which the contract's nan does not cover at this length",
    [NF_SKIP_EMPTY] = "no elements, and the contract has no rule for empty",
    [NF_SKIP_LOWEST_INTEGER] = "the lowest integer, whose magnitude does not fit its dtype"};

static nf_verdict violation(nf_kind kind) { return (nf_verdict){kind, false}; }
static nf_verdict hazard(nf_kind kind) { return (nf_verdict){kind, kind != NF_PASS}; }

static bool in_range(const nf_slice *s, int64_t index) {
  return index >= s->contract->index_base && index - s->contract->index_base < s->length;
}

bool nf_stands_for(const nf_slice *s, nf_bits value, nf_bits element) {
  const nf_format *f = s->format;
  const nf_contract *c = s->contract;
  if (nf_is_nan(f, value) || nf_is_nan(f, element))
    return nf_is_nan(f, value) && nf_is_nan(f, element);
  if (nf_is_zero(f, value) && nf_may_flush(s) && nf_is_subnormal(f, element))
    element &= f->sign;
  if (nf_is_zero(f, value) && nf_is_zero(f, element) && c->zeros == NF_ZEROS_EITHER)
    return true;
  return value == element || (c->by_magnitude && value == nf_absolute_value(f, element));
}

static bool tie_allows(nf_tie_rule rule, int64_t i, int64_t first, int64_t last) {
  return rule == NF_TIES_ANY || (rule == NF_TIES_FIRST ? i <= first : i >= last);
}

// What is wrong with choosing element i, if anything.
static nf_kind choice(const nf_slice *s, const nf_expected *e, int64_t i) {
  nf_bits x = nf_element(s, i);
  bool is_nan = nf_is_nan(s->format, x);
  if (e->by == NF_BY_FIRST_OPERAND) {
    if (is_nan != (e->first_nan == 0))
      return is_nan ? NF_NAN_RETURNED : NF_NAN_DROPPED;
    return i == 0 ? NF_PASS : NF_WRONG_TIE;
  }
  if (e->by == NF_BY_NAN || e->by == NF_BY_ALL_NAN) {
    if (!is_nan)
      return NF_NAN_DROPPED;
    return tie_allows(s->contract->nan_ties, i, e->first_nan, e->last_nan) ? NF_PASS : NF_WRONG_TIE;
  }
  if (is_nan)
    return NF_NAN_RETURNED;
  int64_t rank = nf_best_rank(s, x);
  if (rank != e->bar)
    return rank > e->bar ? NF_PASS : NF_WRONG_INDEX;
  return tie_allows(s->contract->ties, i, e->first, e->last) ? NF_PASS : NF_WRONG_TIE;
}

static bool nan_bits_allowed(const nf_slice *s, const nf_expected *e, nf_bits value) {
  switch (s->contract->nan_bits) {
  case NF_NAN_BITS_QUIET: // it takes an operation to quiet one, and a lone element meets none
    return !nf_is_signalling(s->format, value) || (s->length == 1 && value == nf_element(s, 0));
  case NF_NAN_BITS_CANONICAL:
    return value == e->value;
  case NF_NAN_BITS_INPUT:
    for (int64_t i = 0; i < s->length; i++)
      if (nf_element(s, i) == value && choice(s, e, i) == NF_PASS)
        return true;
    return s->length == 0;
  default:
    return true;
  }
}

// Whether an element that may be chosen has this value.
static bool is_winning_value(const nf_slice *s, const nf_expected *e, nf_bits value) {
  if (e->by == NF_BY_INITIAL && nf_worst_rank(s, e->value) > nf_best_rank(s, value))
    return false;
  // Only a subnormal that may flush can win without being sure to reach the bar.
  const bool anywhere = nf_may_flush(s);
  const int64_t first = anywhere ? 0 : e->first, last = anywhere ? s->length - 1 : e->last;
  if (first >= 0 && (e->by == NF_BY_EXTREME || e->by == NF_BY_INITIAL))
    for (int64_t i = last; i >= first; i--)
      if (nf_stands_for(s, value, nf_element(s, i)) && choice(s, e, i) == NF_PASS)
        return true;
  return false;
}

// For a slice whose value the contract fixes.
NF_ALWAYS_INLINE nf_kind judge_value(const nf_slice *s, const nf_expected *e, nf_bits value) {
  const nf_format *f = s->format;
  if (value == e->value)
    return NF_PASS;
  if (nf_is_nan(f, e->value) != nf_is_nan(f, value))
    return nf_is_nan(f, value) ? NF_NAN_RETURNED : NF_NAN_DROPPED;
  if (nf_is_nan(f, value))
    return nan_bits_allowed(s, e, value) ? NF_PASS : NF_NAN_BITS;
  if (nf_stands_for(s, value, e->value) || is_winning_value(s, e, value))
    return NF_PASS;
  return nf_is_zero(f, value) && nf_is_zero(f, e->value) ? NF_ZERO_SIGN : NF_WRONG_VALUE;
}

// The contract selects an element.
static nf_kind judge_selection(const nf_slice *s, const nf_expected *e, nf_result got) {
  bool has_value = s->outputs & NF_VALUE_OUTPUT, has_index = s->outputs & NF_INDEX_OUTPUT;
  if (has_index && !in_range(s, got.index))
    return NF_INDEX_OUT_OF_RANGE;
  nf_kind kind = has_value ? judge_value(s, e, got.value) : NF_PASS;
  if (kind != NF_PASS || !has_index)
    return kind;
  int64_t i = got.index - s->contract->index_base;
  kind = choice(s, e, i);
  if (!has_value)
    return kind;
  if (kind != NF_PASS) // with the right value, so no NaN was lost or made
    return kind == NF_WRONG_TIE ? kind : NF_WRONG_INDEX;
  return nf_stands_for(s, got.value, nf_element(s, i)) ? NF_PASS : NF_VALUE_INDEX_MISMATCH;
}

// The contract gives a constant for the value, the index, both or neither.
static nf_verdict judge_fallback(const nf_slice *s, const nf_expected *e, nf_result got) {
  bool has_value = s->outputs & NF_VALUE_OUTPUT, has_index = s->outputs & NF_INDEX_OUTPUT;
  nf_kind kind = has_value && e->has_value ? judge_value(s, e, got.value) : NF_PASS;
  if (kind != NF_PASS)
    return violation(kind);
  if (has_index && e->has_index && got.index != e->index)
    return violation(NF_WRONG_INDEX);
  if (e->by != NF_BY_ALL_NAN) // no element is there to be chosen
    return violation(NF_PASS);
  if (has_index && !e->has_index && !in_range(s, got.index))
    return hazard(NF_INDEX_OUT_OF_RANGE);
  if (has_value && !e->has_value && !nf_is_nan(s->format, got.value))
    return hazard(NF_VALUE_NOT_IN_SLICE);
  return violation(NF_PASS);
}

// The slice holds a NaN, and the contract does not say what then.
static nf_kind judge_silence(const nf_slice *s, const nf_expected *e, nf_result got) {
  bool has_value = s->outputs & NF_VALUE_OUTPUT, has_index = s->outputs & NF_INDEX_OUTPUT;
  nf_bits initial = 0;
  bool has_initial = nf_constant_bits(s, s->contract->initial, &initial);
  bool initial_wins = has_initial && nf_best_rank(s, initial) >= e->bar;
  if (has_value && has_initial && nf_stands_for(s, got.value, initial))
    return initial_wins ? NF_PASS : NF_NOT_EXTREME;
  if (!has_value && initial_wins)
    return NF_PASS;
  if (has_index && !in_range(s, got.index))
    return NF_INDEX_OUT_OF_RANGE;

  int64_t i = has_index ? got.index - s->contract->index_base : 0;
  if (has_value && !nf_stands_for(s, got.value, nf_element(s, i))) {
    for (i = s->length - 1; i >= 0 && !nf_stands_for(s, got.value, nf_element(s, i));)
      i--; // in a scan, what has just changed the result lies at the end
    if (i < 0)
      return NF_VALUE_NOT_IN_SLICE;
    if (has_index)
      return NF_VALUE_INDEX_MISMATCH;
  }
  nf_bits x = has_value ? got.value : nf_element(s, i);
  if (nf_is_nan(s->format, x) || nf_best_rank(s, x) >= e->bar)
    return NF_PASS;
  return has_value && nf_stands_for(s, x, nf_element(s, e->first)) ? NF_PASS : NF_NOT_EXTREME;
}

static bool is_constant(const nf_slice *s, nf_constant constant, nf_bits value) {
  nf_bits bits = 0;
  return nf_constant_bits(s, constant, &bits) && nf_stands_for(s, value, bits);
}

// A correct fmax turns a signalling NaN and its partner into one quiet NaN, which the next step
// skips. So any element can come out, or the value that a reduction starts from.
static nf_kind judge_uncovered(const nf_slice *s, const nf_expected *e, nf_result got) {
  const nf_contract *c = s->contract;
  if (s->outputs & NF_INDEX_OUTPUT && e->first >= 0 && !in_range(s, got.index) &&
      c->initial.kind == NF_CONSTANT_NONE)
    return NF_INDEX_OUT_OF_RANGE;
  if (!(s->outputs & NF_VALUE_OUTPUT) || !s->length || nf_is_nan(s->format, got.value) ||
      got.value == nf_extreme(s->format, !s->is_max) || is_constant(s, c->initial, got.value) ||
      is_constant(s, c->all_nan.value, got.value))
    return NF_PASS;
  for (int64_t i = s->length - 1; i >= 0; i--)
    if (nf_stands_for(s, got.value, nf_element(s, i)))
      return NF_PASS;
  return NF_VALUE_NOT_IN_SLICE;
}

nf_verdict nf_judge(const nf_slice *s, const nf_expected *e, nf_result got) {
  switch (e->by) {
  case NF_BY_EXTREME:
  case NF_BY_NAN:
  case NF_BY_FIRST_OPERAND:
    return violation(judge_selection(s, e, got));
  case NF_BY_INITIAL:
  case NF_BY_ALL_NAN:
  case NF_BY_EMPTY:
    return judge_fallback(s, e, got);
  case NF_BY_SILENCE:
    return hazard(judge_silence(s, e, got));
  default:
    return hazard(judge_uncovered(s, e, got));
  }
}

bool nf_is_unstable(const nf_slice *s, const nf_expected *e, nf_result a, nf_result b) {
  if (e->by != NF_BY_SILENCE)
    return false;
  const nf_format *f = s->format;
  bool both_zero = nf_is_zero(f, a.value) && nf_is_zero(f, b.value);
  if (s->outputs & NF_VALUE_OUTPUT && !both_zero && !nf_stands_for(s, a.value, b.value) &&
      !nf_stands_for(s, b.value, a.value))
    return true;
  if (!(s->outputs & NF_INDEX_OUTPUT) || a.index == b.index)
    return false;
  if (s->contract->ties != NF_TIES_ANY || !in_range(s, a.index) || !in_range(s, b.index))
    return true;
  // Any of several equal elements is expressly allowed.
  int base = s->contract->index_base;
  return !nf_stands_for(s, nf_element(s, a.index - base), nf_element(s, b.index - base));
}

bool nf_differs(const nf_slice *s, const nf_expected *e, nf_result a, nf_result b,
                const nf_verdict verdicts[2]) {
  if (verdicts[0].kind == NF_PASS && verdicts[1].kind == NF_PASS)
    return nf_is_unstable(s, e, a, b);
  if (!nf_same_verdict(verdicts[0], verdicts[1]))
    return true;
  // Two targets may well be wrong in the same way.
  return (s->outputs & NF_VALUE_OUTPUT && !nf_stands_for(s, a.value, b.value)) ||
         (s->outputs & NF_INDEX_OUTPUT && a.index != b.index);
}
