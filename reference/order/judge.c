// It takes one pass to see that the outputs are right. Only a slice that fails is sorted, to say
// what was due.
#include "reference/order/order.h"

#include <stdlib.h>

typedef struct {
  nf_work *w;
  nf_slice x;
  nf_ranking ranks;
  nf_format format;
  int64_t first, count; // of the outputs
  nf_results got;
  bool has_value, has_index;
} row;

static inline int64_t merit(const row *r, nf_bits x) { return nf_merit(&r->ranks, &r->format, x); }

static row begin(nf_work *w, int64_t number, nf_results got) {
  return (row){w,
               nf_row_of(w, number),
               nf_ranking_of(w->spec, w->contract),
               *w->format,
               number * w->each,
               w->each,
               got,
               w->outputs & NF_VALUE_OUTPUT,
               w->outputs & NF_INDEX_OUTPUT};
}

static inline int64_t position(const row *r, int64_t i) {
  return (int64_t)((uint64_t)r->got.index[r->first + i] - (unsigned)r->x.contract->index_base);
}

NF_ALWAYS_INLINE nf_bits output(int size, const row *r, int64_t i) {
  return r->has_value ? nf_load(size, r->got.value, r->first + i)
                      : nf_load(size, r->x.elements, position(r, i));
}

typedef struct {
  nf_kind kind;
  int64_t at; // among the slice's outputs
} flaw;

NF_ALWAYS_INLINE flaw check_indices(int size, const row *r) {
  flaw mismatch = {NF_PASS};
  uint8_t *seen =
      memset(r->w->scratch(r->w, r->x.length / 8 + 1), 0, (size_t)(r->x.length / 8 + 1));
  for (int64_t i = 0; i < r->count; i++) {
    const int64_t at = position(r, i);
    if (at < 0 || at >= r->x.length)
      return (flaw){NF_INDEX_OUT_OF_RANGE, i};
    if (seen[at / 8] >> at % 8 & 1)
      return (flaw){NF_DUPLICATE_INDEX, i};
    seen[at / 8] |= (uint8_t)(1 << at % 8);
    const nf_bits value = output(size, r, i), element = nf_load(size, r->x.elements, at);
    if (value != element && !mismatch.kind && !nf_stands_for(&r->x, value, element))
      mismatch = (flaw){NF_VALUE_INDEX_MISMATCH, i};
  }
  return mismatch;
}

static bool are_zeros_there(const row *r) {
  int64_t spare[2] = {0};
  if (!nf_must_count_zeros(&r->ranks, &r->x))
    return true;
  for (int64_t i = 0; i < r->x.length; i++)
    spare[nf_element(&r->x, i) != 0] += nf_is_zero(&r->format, nf_element(&r->x, i));
  for (int64_t i = 0; i < r->count; i++)
    spare[output(r->format.size, r, i) != 0] -=
        nf_is_zero(&r->format, output(r->format.size, r, i));
  return spare[0] >= 0 && spare[1] >= 0;
}

NF_ALWAYS_INLINE nf_kind check_values(int size, const row *r) {
  int64_t worst = INT64_MAX, ties = 0, better = 0, before = INT64_MAX;
  uint64_t sum = 0;
  bool is_ordered = true, has_nan = false;
  for (int64_t i = 0; i < r->count; i++) {
    const int64_t m = merit(r, output(size, r, i));
    is_ordered &= m <= before;
    ties = m < worst ? 1 : ties + (m == worst);
    worst = nf_min(worst, m);
    before = m;
    sum += nf_mixed_merit(m);
  }
  sum -= (uint64_t)ties * nf_mixed_merit(worst);
  int64_t equal = 0;
  for (int64_t i = 0; i < r->x.length; i++) {
    const nf_bits x = nf_load(size, r->x.elements, i);
    const int64_t m = merit(r, x);
    has_nan |= nf_is_nan(&r->format, x);
    equal += m == worst;
    if (m > worst) {
      better++;
      sum -= nf_mixed_merit(m);
    }
  }
  r->w->judged_nan |= has_nan;
  if (!nf_are_the_best(&r->ranks, (nf_standing){r->count, ties, better, equal, sum}))
    return NF_WRONG_VALUE;
  return r->ranks.is_sorted && !is_ordered ? NF_WRONG_ORDER
         : are_zeros_there(r)              ? NF_PASS
                                           : NF_ZERO_SIGN;
}

// Of elements that tie, the earlier comes first.
static bool is_stable(const row *r) {
  const int size = r->format.size;
  int64_t worst = INT64_MAX, latest = -1, ahead = 0;
  for (int64_t i = 0; i < r->count; i++) {
    const int64_t m = merit(r, output(size, r, i));
    const bool is_open = nf_has_open_ties(&r->ranks, &r->format, m);
    if (r->ranks.is_sorted && i && m == worst && position(r, i) < position(r, i - 1) && !is_open)
      return false;
    latest = m < worst ? position(r, i) : m == worst ? nf_max(latest, position(r, i)) : latest;
    worst = nf_min(worst, m);
  }
  for (int64_t i = 0; i < r->x.length; i++)
    ahead += merit(r, nf_element(&r->x, i)) > worst ||
             (merit(r, nf_element(&r->x, i)) == worst && i <= latest);
  return ahead == r->ranks.skipped + r->count || nf_has_open_ties(&r->ranks, &r->format, worst);
}

typedef struct {
  int64_t merit, at;
} entry;

static int by_merit(const void *a, const void *b) {
  const entry *p = a, *q = b;
  return p->merit != q->merit ? (p->merit < q->merit ? 1 : -1) : (p->at > q->at) - (p->at < q->at);
}

// All values from that of `x` to that of `y`, as far as they are numbers, and those that tie.
static void allow(const row *r, nf_bits x, nf_bits y, nf_allowed *a) {
  const nf_format *f = &r->format;
  const bool nans[] = {nf_is_nan(f, x), nf_is_nan(f, y)};
  a->nan = nans[0] || nans[1];
  a->numbers = merit(r, x) != merit(r, y) || !a->nan;
  nf_bits ends[] = {x, y};
  for (int i = 0; i < 2; i++)
    ends[i] =
        nans[i] ? nf_extreme(f, (merit(r, ends[i]) == INT64_MAX) == r->ranks.descends) : ends[i];
  const bool is_swapped = nf_key(f, ends[0]) > nf_key(f, ends[1]);
  const nf_bits tiny = r->ranks.flushes ? nf_least_normal(f) - 1 : 0;
  a->low = ends[is_swapped];
  a->high = ends[!is_swapped];
  if (!f->is_integer && nf_magnitude(f, a->low) <= tiny && (r->ranks.order.tie || r->ranks.flushes))
    a->low = f->sign | tiny;
  if (!f->is_integer && nf_magnitude(f, a->high) <= tiny &&
      (r->ranks.order.tie || r->ranks.flushes))
    a->high = tiny;
}

// Outputs in any order: as many of them as there should be are as good as the better of two values.
static void allow_among_all(const row *r, const entry *due, nf_bits want, nf_bits got,
                            nf_allowed *a) {
  const nf_bits bar = merit(r, got) > merit(r, want) ? got : want;
  const nf_bits best =
      r->format.is_integer || (r->ranks.nan_merit[0] < 0 && r->ranks.nan_merit[1] < 0)
          ? nf_extreme(&r->format, r->ranks.descends)
          : nf_nan(&r->format) | (r->ranks.nan_merit[0] < 0 ? r->format.sign : 0);
  *a = (nf_allowed){r->first, r->count, .selects = r->has_index};
  allow(r, bar, best, a);
  for (int64_t i = 0; i < r->count; i++)
    a->least += due[i].merit >= merit(r, bar);
  a->most = a->least;
}

static void explain(const row *r, flaw found, nf_failure *f) {
  const int size = r->format.size;
  const bool is_of_values = found.kind == NF_WRONG_VALUE || found.kind == NF_WRONG_ORDER ||
                            found.kind == NF_WRONG_TIE || found.kind == NF_ZERO_SIGN;
  entry *all = r->w->scratch(r->w, (r->x.length + r->count) * (int64_t)sizeof *all),
        *given = all + r->x.length;
  const entry *due = all + r->ranks.skipped;
  for (int64_t i = 0; i < r->x.length; i++)
    all[i] = (entry){merit(r, nf_element(&r->x, i)), i};
  qsort(all, (size_t)r->x.length, sizeof *all, by_merit);
  int64_t rank = found.at;
  if (is_of_values) {
    for (int64_t i = 0; i < r->count; i++)
      given[i] = (entry){merit(r, output(size, r, i)), i};
    if (!r->ranks.is_sorted)
      qsort(given, (size_t)r->count, sizeof *given, by_merit);
    for (rank = 0; rank + 1 < r->count && given[rank].merit == due[rank].merit &&
                   (found.kind != NF_WRONG_TIE || position(r, given[rank].at) == due[rank].at) &&
                   (found.kind != NF_ZERO_SIGN ||
                    output(size, r, given[rank].at) == nf_element(&r->x, due[rank].at));)
      rank++;
    found.at = given[rank].at;
  }
  const nf_bits want = nf_element(&r->x, due[rank].at),
                got = is_of_values ? output(size, r, found.at) : want;
  if (found.kind == NF_WRONG_VALUE)
    found.kind = nf_is_nan(&r->format, want) != nf_is_nan(&r->format, got)
                     ? (nf_is_nan(&r->format, got) ? NF_NAN_RETURNED : NF_NAN_DROPPED)
                 : r->has_value ? NF_WRONG_VALUE
                                : NF_WRONG_INDEX;
  const int64_t origin = r->has_index ? position(r, found.at) : -1;
  *f = (nf_failure){{found.kind},
                    .output = r->first + found.at,
                    .winner = due[rank].at,
                    .origin = origin >= 0 && origin < r->x.length ? origin : -1,
                    .expected = {NF_BY_EXTREME, true, true, want,
                                 due[rank].at + r->x.contract->index_base, 0, due[rank].at,
                                 due[rank].at, -1, -1},
                    .allowed = {r->first + found.at, 1, is_of_values, 1, .selects = r->has_index,
                                .fixes_index = found.kind == NF_WRONG_TIE && r->ranks.is_sorted}};
  allow(r, want, want, &f->allowed);
  if (found.kind == NF_ZERO_SIGN)
    f->allowed.low = f->allowed.high = want;
  else if (is_of_values && !r->ranks.is_sorted && found.kind != NF_WRONG_TIE)
    allow_among_all(r, due, want, got, &f->allowed);
}

// Whether the contract does not place the slice's NaNs. Sets *is_skipped if it does not allow them.
static bool has_open_nan(const row *r, bool *is_skipped) {
  const nf_contract *c = r->x.contract;
  bool has_nan = false;
  for (int64_t i = 0;
       (r->ranks.is_silent || c->signalling || c->nan == NF_NAN_NOT_ALLOWED) && i < r->x.length;
       i++) {
    const nf_bits x = nf_element(&r->x, i);
    has_nan |= nf_is_nan(&r->format, x);
    *is_skipped |= nf_is_nan(&r->format, x) && (c->nan == NF_NAN_NOT_ALLOWED ||
                                                (c->signalling && nf_is_signalling(&r->format, x)));
  }
  return has_nan && r->ranks.is_silent;
}

static nf_kind check_order(const row *r) {
  const nf_kind kind = NF_BY_SIZE(check_values, r->format.size, r);
  return kind || !r->has_index || !r->ranks.is_stable || is_stable(r) ? kind : NF_WRONG_TIE;
}

// Whether NaNs may be placed so: all first, all last, or each by its sign.
static bool has_some_nan_order(row r) {
  const int64_t first = INT64_MAX, last = INT64_MIN, high = r.ranks.descends ? first : last,
                merits[][2] = {{first, first}, {last, last}, {high, ~high}};
  for (int i = 0; i < NF_COUNT(merits); i++) {
    memcpy(r.ranks.nan_merit, merits[i], sizeof merits[i]);
    if (!NF_BY_SIZE(check_values, r.format.size, &r))
      return true;
  }
  return false;
}

// Blames the first output that is wrong wherever the NaNs are placed, if there is one.
static void explain_for_any_nan_order(row r, nf_failure *f) {
  entry *all = r.w->scratch(r.w, r.x.length * (int64_t)sizeof *all);
  int64_t numbers = 0;
  for (int64_t i = 0; i < r.x.length; i++)
    if (!nf_is_nan(&r.format, nf_element(&r.x, i)))
      all[numbers++] = (entry){merit(&r, nf_element(&r.x, i)), i};
  qsort(all, (size_t)numbers, sizeof *all, by_merit);
  const int64_t nans = r.x.length - numbers;
  for (int64_t i = 0; numbers && r.ranks.is_sorted && i < r.count; i++) {
    const int64_t rank = r.ranks.skipped + i;
    const entry best = all[nf_max(rank - nans, 0)], worst = all[nf_min(rank, numbers - 1)];
    const nf_bits got = output(r.format.size, &r, i);
    const bool may_be_nan = rank < nans || rank >= numbers;
    if (nf_is_nan(&r.format, got) ? may_be_nan
                                  : merit(&r, got) <= best.merit && merit(&r, got) >= worst.merit)
      continue;
    f->output = r.first + i;
    f->expected.value = nf_element(&r.x, worst.at);
    f->expected.index = worst.at + r.x.contract->index_base;
    f->allowed = (nf_allowed){f->output, 1, 1, 1, .selects = r.has_index};
    allow(&r, nf_element(&r.x, best.at), f->expected.value, &f->allowed);
    f->allowed.nan = may_be_nan;
    return;
  }
}

nf_row_state nf_judge_order(nf_work *w, int64_t number, nf_results got, nf_failure *failure) {
  const row r = begin(w, number, got);
  bool is_skipped = false;
  const bool is_silent = has_open_nan(&r, &is_skipped);
  flaw found = r.has_index ? NF_BY_SIZE(check_indices, r.format.size, &r) : (flaw){NF_PASS};
  const bool has_bad_index = found.kind && found.kind != NF_VALUE_INDEX_MISMATCH;
  if (is_skipped && !has_bad_index)
    return NF_ROW_IS_SKIPPED;
  const bool is_judged = !has_bad_index && (!is_silent || (!found.kind && !has_some_nan_order(r)));
  const nf_kind kind = is_judged ? check_order(&r) : NF_PASS;
  found.kind = kind && !(found.kind && kind == NF_WRONG_TIE) ? kind : found.kind;
  w->judged_nan |= is_silent;
  if (!found.kind)
    return is_silent ? NF_ROW_IS_SILENT : NF_ROW_PASSES;
  explain(&r, found, failure);
  if (is_silent && kind)
    explain_for_any_nan_order(r, failure);
  failure->verdict.hazard = is_silent || is_skipped;
  failure->expected.has_value = failure->expected.has_index = is_judged || !failure->verdict.hazard;
  return NF_ROW_FAILS;
}
