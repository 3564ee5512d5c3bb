// What a contract allows of a sort, a top-k or a k-th value. It compares each output with each
// element, so it is for short slices.
#include "harness/search/proof/claim.h"

#include "reference/ranking.h"

enum { COUNT_BITS = 8 };

typedef struct {
  nf_claim c; // its direction is the ranking's
  nf_ranking ranking;
  const nf_expr *x;
  const nf_returned *got;
  int count;
} judging;

static nf_expr output(const judging *j, int i) {
  return j->c.slice.outputs & NF_VALUE_OUTPUT ? j->got[i].value : j->got[i].element;
}

static nf_expr number_of(const judging *j, nf_expr x) {
  return j->ranking.flushes ? nf_flushed(j->c.g, j->c.dtype, x) : x;
}

// Whether it is a NaN, and one that comes first or last.
static nf_expr is_nan_at(const judging *j, nf_expr x, bool first) {
  nf_exprs *g = j->c.g;
  return nf_and(g, nf_is_nan_as(g, j->c.dtype, x),
                nf_select(g, nf_sign_of(g, x), nf_truth((j->ranking.nan_merit[1] > 0) == first),
                          nf_truth((j->ranking.nan_merit[0] > 0) == first)));
}

static nf_expr is_ahead(const judging *j, nf_expr a, nf_expr b) {
  nf_exprs *g = j->c.g;
  return nf_and(g, nf_not(g, nf_or(g, is_nan_at(j, a, false), is_nan_at(j, b, true))),
                nf_or(g, nf_or(g, is_nan_at(j, a, true), is_nan_at(j, b, false)),
                      nf_ranks_below(&j->c, number_of(j, b), number_of(j, a))));
}

static nf_expr plus(const judging *j, nf_expr count, nf_expr one_more) {
  return nf_apply(j->c.g, NF_X_ADD, 0, count, nf_resize(j->c.g, one_more, COUNT_BITS, false));
}

static nf_expr is_at_most(const judging *j, nf_expr a, nf_expr b) {
  return nf_not(j->c.g, nf_less(j->c.g, false, b, a));
}

// Whether output i has a rank that the elements which tie with it have, and if `is_stable`, whether
// it is the earliest of those that is left.
static nf_expr is_in_place(const judging *j, int i, bool is_stable) {
  nf_exprs *g = j->c.g;
  const nf_expr own = output(j, i), none = nf_literal(g, COUNT_BITS, 0);
  nf_expr rank = nf_like(g, none, (uint64_t)(j->ranking.skipped + (j->ranking.is_sorted ? i : 0)));
  for (int k = 0; k < j->count && !j->ranking.is_sorted; k++)
    rank = plus(j, rank,
                k < i ? nf_not(g, is_ahead(j, own, output(j, k))) : is_ahead(j, output(j, k), own));
  nf_expr ahead = none, not_behind = none, earlier = none;
  for (int k = 0; k < j->c.slice.length; k++) {
    const nf_expr leads = is_ahead(j, j->x[k], own),
                  keeps_up = nf_not(g, is_ahead(j, own, j->x[k]));
    ahead = plus(j, ahead, leads);
    not_behind = plus(j, not_behind, keeps_up);
    if (is_stable)
      earlier =
          plus(j, earlier,
               nf_select(g, nf_less(g, false, nf_literal(g, 64, (uint64_t)k), j->got[i].position),
                         keeps_up, leads));
  }
  const nf_expr has_rank =
      nf_and(g, is_at_most(j, ahead, rank), nf_less(g, false, rank, not_behind));
  if (!is_stable)
    return has_rank;
  const nf_expr has_open_ties = j->ranking.flushes ? nf_is_tiny(g, j->c.dtype, own) : NF_FALSE;
  return nf_and(g, has_rank,
                nf_or(g, has_open_ties,
                      j->ranking.is_sorted
                          ? nf_equal(g, earlier, rank)
                          : nf_less(g, false, earlier, nf_like(g, none, (uint64_t)j->count))));
}

static nf_expr are_zeros_there(const judging *j) {
  nf_exprs *g = j->c.g;
  nf_expr are = NF_TRUE;
  for (int sign = 0; sign < 2 && nf_must_count_zeros(&j->ranking, &j->c.slice); sign++) {
    const nf_bits zero = sign ? j->c.slice.format->sign : 0;
    nf_expr given = nf_literal(g, COUNT_BITS, 0), taken = given;
    for (int i = 0; i < j->c.slice.length; i++)
      given = plus(j, given, nf_equals(g, j->x[i], zero));
    for (int i = 0; i < j->count; i++)
      taken = plus(j, taken, nf_equals(g, output(j, i), zero));
    are = nf_and(g, are, is_at_most(j, taken, given));
  }
  return are;
}

static nf_expr are_in_place(const judging *j, bool is_stable) {
  nf_expr are = are_zeros_there(j);
  for (int i = 0; i < j->count; i++)
    are = nf_and(j->c.g, are, is_in_place(j, i, is_stable));
  return are;
}

static nf_expr are_indices_right(const judging *j) {
  nf_exprs *g = j->c.g;
  nf_expr are = NF_TRUE;
  for (const nf_returned *r = j->got; r < j->got + j->count; r++) {
    are = nf_and(g, are, r->is_member);
    if (j->c.slice.outputs & NF_VALUE_OUTPUT)
      are = nf_and(g, are, nf_is_stand_in(&j->c, r->value, r->element));
    for (const nf_returned *earlier = j->got; earlier < r; earlier++)
      are = nf_and(g, are, nf_not(g, nf_equal(g, earlier->position, r->position)));
  }
  return are;
}

nf_expr nf_allows_ranking(const nf_claim *c, const nf_ranking *ranking, const nf_expr *x,
                          const nf_returned *got, int count) {
  nf_exprs *g = c->g;
  nf_contract by_value = *c->slice.contract;
  judging j = {*c, *ranking, x, got, count};
  const bool has_index = c->slice.outputs & NF_INDEX_OUTPUT;
  const nf_expr indices = has_index ? are_indices_right(&j) : NF_TRUE;
  by_value.by_magnitude = false;
  j.c.slice.contract = &by_value;
  j.c.slice.is_max = ranking->descends;
  nf_expr has_open_nan = NF_FALSE, values = are_in_place(&j, has_index && ranking->is_stable);
  for (int i = 0; i < c->slice.length && ranking->is_silent; i++)
    has_open_nan = nf_or(g, has_open_nan, nf_is_nan_as(g, c->dtype, x[i]));
  // Then NaNs may be all first, all last, or each by its sign.
  const int64_t high = ranking->descends ? 1 : -1, merits[][2] = {{1, 1}, {-1, -1}, {high, -high}};
  for (int i = 0; i < NF_COUNT(merits) && has_open_nan != NF_FALSE; i++) {
    memcpy(j.ranking.nan_merit, merits[i], sizeof merits[i]);
    values = nf_or(g, values, nf_and(g, has_open_nan, are_in_place(&j, false)));
  }
  return nf_and(g, indices, values);
}
