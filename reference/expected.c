#include "reference/expected.h"

#include "reference/sieve.h"

static inline int64_t rank(const nf_slice *s, nf_bits x) {
  nf_order order = nf_order_of(s->contract, s->format, s->is_max);
  if (!s->contract->by_magnitude)
    return nf_rank(&order, x);
  order.centre = s->format->is_integer ? 0 : order.centre; // the lowest has an unsigned magnitude
  return nf_rank(&order, nf_absolute_value(s->format, x));
}

static inline int64_t flushed_rank(const nf_slice *s, nf_bits x) {
  bool flush = nf_may_flush(s) && nf_is_subnormal(s->format, x);
  return rank(s, flush ? x & s->format->sign : x);
}

int64_t nf_worst_rank(const nf_slice *s, nf_bits x) {
  int64_t kept = rank(s, x), flushed = flushed_rank(s, x);
  return kept < flushed ? kept : flushed;
}

int64_t nf_best_rank(const nf_slice *s, nf_bits x) {
  int64_t kept = rank(s, x), flushed = flushed_rank(s, x);
  return kept > flushed ? kept : flushed;
}

bool nf_constant_bits(const nf_slice *s, nf_constant constant, nf_bits *x) {
  const nf_format *f = s->format;
  switch (constant.kind) {
  case NF_CONSTANT_NONE:
    return false;
  case NF_CONSTANT_NUMBER:
    *x = nf_nearest(f, constant.number);
    break;
  case NF_CONSTANT_NAN:
    *x = nf_nan(f);
    return !f->is_integer;
  case NF_CONSTANT_LOSING_INF:
    *x = nf_extreme(f, !s->is_max);
    break;
  case NF_CONSTANT_LOSING_FINITE:
    *x = nf_extreme(f, !s->is_max) - f->has_inf;
    break;
  }
  return true;
}

void nf_reduce_step(const nf_slice *s, nf_expected *e, int64_t from, int64_t to) {
  const nf_order order = nf_order_of(s->contract, s->format, s->is_max);
  const bool is_plain = !nf_may_flush(s) && !s->contract->by_magnitude;
  for (int64_t i = from; i < to; i++) {
    nf_bits x = nf_element(s, i);
    if (nf_is_nan(s->format, x)) {
      e->first_nan = e->first_nan < 0 ? i : e->first_nan;
      e->last_nan = i;
      e->has_signalling |= nf_is_signalling(s->format, x);
      continue;
    }
    int64_t r = is_plain ? nf_rank(&order, x) : nf_worst_rank(s, x);
    if (r > e->bar || e->first < 0) {
      e->bar = r;
      e->first = i;
    }
    if (r == e->bar)
      e->last = i;
  }
}

static nf_decider decider(const nf_slice *s, const nf_expected *e) {
  const nf_contract *c = s->contract;
  if (e->first_nan >= 0) {
    if (c->nan == NF_NAN_NOT_ALLOWED || (c->nan == NF_NAN_FIRST_OPERAND && s->length > 2))
      return NF_BY_NOTHING;
    if (e->has_signalling && c->signalling == NF_SIGNALLING_UNSPECIFIED)
      return NF_BY_SIGNALLING;
    if (c->nan == NF_NAN_UNSPECIFIED)
      return NF_BY_SILENCE;
    if (c->nan == NF_NAN_PROPAGATE)
      return NF_BY_NAN;
    if (c->nan == NF_NAN_FIRST_OPERAND)
      return NF_BY_FIRST_OPERAND;
  }
  bool has_empty = c->empty.value.kind != NF_CONSTANT_NONE || c->empty.has_index;
  bool has_all_nan = c->all_nan.value.kind != NF_CONSTANT_NONE || c->all_nan.has_index;
  if (s->length == 0 && has_empty)
    return NF_BY_EMPTY;
  if (s->length > 0 && e->first < 0 && has_all_nan)
    return NF_BY_ALL_NAN;
  nf_bits initial;
  if (nf_constant_bits(s, c->initial, &initial) && nf_best_rank(s, initial) >= e->bar)
    return NF_BY_INITIAL;
  if (e->first >= 0)
    return NF_BY_EXTREME;
  return s->length > 0 ? NF_BY_ALL_NAN : NF_BY_NOTHING;
}

static void expect_element(const nf_slice *s, nf_expected *e, int64_t i) {
  e->has_value = e->has_index = true;
  e->value = nf_element(s, i);
  e->index = i + s->contract->index_base;
}

static void expect_fallback(const nf_slice *s, nf_expected *e, const nf_fallback *fallback) {
  e->has_value = nf_constant_bits(s, fallback->value, &e->value);
  e->has_index = fallback->has_index;
  e->index = fallback->index;
}

nf_expected nf_reduce(const nf_slice *s) {
  nf_expected e = NF_NOTHING_TAKEN;
  if (s->length < NF_CHUNK || nf_may_flush(s) || s->format->is_integer) {
    nf_reduce_step(s, &e, 0, s->length);
    return nf_reduce_finish(s, e);
  }
  int64_t places[NF_MOST_PLACES];
  for (int k = 0, count = nf_places_that_matter(s, places); k < count; k++)
    nf_reduce_step(s, &e, places[k], places[k] + 1);
  return nf_reduce_finish(s, e);
}

nf_expected nf_reduce_finish(const nf_slice *s, nf_expected e) {
  const nf_contract *c = s->contract;
  e.by = decider(s, &e);
  switch (e.by) {
  case NF_BY_EXTREME:
    expect_element(s, &e, c->ties == NF_TIES_LAST ? e.last : e.first);
    break;
  case NF_BY_NAN:
    expect_element(s, &e, c->nan_ties == NF_TIES_LAST ? e.last_nan : e.first_nan);
    break;
  case NF_BY_FIRST_OPERAND:
    expect_element(s, &e, 0);
    break;
  case NF_BY_INITIAL:
    e.has_value = nf_constant_bits(s, c->initial, &e.value);
    break;
  case NF_BY_ALL_NAN:
    expect_fallback(s, &e, &c->all_nan);
    break;
  case NF_BY_EMPTY:
    expect_fallback(s, &e, &c->empty);
    break;
  default:
    break;
  }
  if (e.has_value && nf_is_nan(s->format, e.value)) {
    if (c->nan_bits == NF_NAN_BITS_QUIET)
      e.value |= nf_quiet_bit(s->format);
    else if (c->nan_bits == NF_NAN_BITS_CANONICAL)
      e.value = s->format->sign - 1;
    else if (c->nan_bits == NF_NAN_BITS_INPUT && e.by == NF_BY_ALL_NAN)
      e.value = nf_element(s, c->nan_ties == NF_TIES_LAST ? e.last_nan : e.first_nan);
  }
  return e;
}
