#include "tests/unit/drawn_results.h"

#include "harness/base/util.h"
#include "reference/members.h"
#include "reference/ranking.h"
#include "reference/shares.h"

typedef struct {
  int64_t merit, tie, at;
} entry;

static int by_merit(const void *a, const void *b) {
  const entry *p = a, *q = b;
  return p->merit != q->merit ? (p->merit < q->merit ? 1 : -1)
                              : (p->tie > q->tie) - (p->tie < q->tie);
}

static void swap(nf_result *a, nf_result *b) {
  const nf_result kept = *a;
  *a = *b;
  *b = kept;
}

static void spoil_ranking(const nf_slice *x, const entry *all, int64_t skipped, int64_t count,
                          nf_rng *rng, nf_result *results) {
  const int64_t i = nf_one_in(rng, 2) ? count - 1 : nf_below(rng, count),
                other = nf_one_in(rng, 2) ? nf_max(i - 1, 0) : nf_below(rng, count),
                near = nf_max(nf_min(skipped + i + nf_below(rng, 5) - 2, x->length - 1), 0);
  const int base = x->contract->index_base;
  switch (nf_below(rng, 6)) {
  case 0:
    swap(&results[i], &results[other]);
    break;
  case 1:
    results[i] = results[other];
    break;
  case 2:
    results[i] = (nf_result){nf_element(x, all[near].at), all[near].at + base};
    break;
  case 3:
    results[i].index = base + (int64_t[]){-1, x->length, all[near].at}[nf_below(rng, 3)];
    break;
  case 4:
    results[i].value ^= x->format->sign;
    break;
  default:
    results[i].value &= x->format->sign;
  }
}

static void rank(const nf_slice *x, const nf_ranking *r, int64_t count, bool strays, nf_rng *rng,
                 nf_result *results) {
  const bool keeps_ties = r->is_stable && !(strays && nf_one_in(rng, 4));
  entry *all = nf_alloc((size_t)x->length * sizeof *all);
  for (int64_t i = 0; i < x->length; i++)
    all[i] = (entry){nf_merit(r, x->format, nf_element(x, i)),
                     keeps_ties ? i : nf_below(rng, INT32_MAX), i};
  qsort(all, (size_t)x->length, sizeof *all, by_merit);
  for (int64_t i = 0; i < count; i++) {
    const int64_t at = all[r->skipped + i].at;
    results[i] = (nf_result){nf_element(x, at), at + x->contract->index_base};
    if (!r->is_sorted)
      swap(&results[i], &results[nf_below(rng, i + 1)]);
  }
  if (strays)
    spoil_ranking(x, all, r->skipped, count, rng, results);
  free(all);
}

static double shifted(const nf_slice *x, const nf_totals *t, int64_t i) {
  return nf_shifted(t, nf_to_double(x->format, nf_element(x, i)));
}

static nf_bits spoil_share(const nf_slice *x, nf_due due, nf_rng *rng) {
  const nf_format *f = x->format;
  const double share = (double[]){0.4, 0.999, 1, 1.001, 1.1, 2}[nf_below(rng, 6)],
               error = (nf_one_in(rng, 2) ? share : -share) * nf_allowed_error(x->contract, due);
  const nf_bits near = nf_nearest(f, due.want + error), end = nf_extreme(f, nf_one_in(rng, 4));
  return (nf_bits[]){near, near, near + 1, near - 1, end, end - 1, nf_nan(f), 0}[nf_below(rng, 8)];
}

static void share(const nf_slice *x, const nf_sharing *r, int64_t count, bool strays, nf_rng *rng,
                  nf_result *results) {
  const nf_format *f = x->format;
  nf_totals t = {-INFINITY};
  for (int64_t i = 0; i < x->length; i++) {
    const double number = nf_to_double(f, nf_element(x, i));
    t.max = number > t.max || isnan(number) ? number : t.max;
  }
  const nf_odd_row_rule rule = nf_rule_for(r, x->contract, false, t.max);
  if (!isfinite(t.max))
    nf_settle_odd_row(r, rule || r->form == NF_LOG_OF_SUM ? rule : NF_ODD_ROW_IS_NAN, &t);
  double sum = 0, live = 0, dead = 0;
  for (int64_t i = 0; i < x->length; i++) {
    const double term = nf_term_of(shifted(x, &t, i));
    sum += term;
    live += term >= r->roundoff;
    dead += term >= r->roundoff ? 0 : term;
  }
  nf_set_sum(r, sum, live, dead, (double)x->length, &t);
  t.growth = expm1(t.error);
  const int64_t stray = strays ? nf_below(rng, count) : -1;
  for (int64_t i = 0; i < count; i++) {
    const nf_due due = nf_due_of(r, &t, shifted(x, &t, i), nf_term_of(shifted(x, &t, i)));
    results[i] = (nf_result){i == stray ? spoil_share(x, due, rng) : nf_nearest(f, due.want)};
  }
}

static void draw_row_results(const nf_work *w, int64_t row, bool strays, nf_rng *rng,
                             nf_result *results) {
  const nf_family *family = nf_family_of(w->spec->op);
  const nf_set_rules rules = family->set_rules(w->spec, w->contract);
  const nf_slice x = nf_row_of(w, row);
  if (family->sets == NF_RANKINGS)
    rank(&x, &rules.ranking, w->each, strays, rng, results);
  else
    share(&x, &rules.sharing, w->each, strays, rng, results);
}

// The expected result; or now and then one that is near it, and may be allowed as well.
static nf_result draw_result(const nf_members *m, const nf_expected *e, bool strays, nf_rng *rng) {
  const nf_slice *s = &m->slice;
  const int base = s->contract->index_base;
  const bool is_fixed = e->has_index && (e->by == NF_BY_EMPTY || e->by == NF_BY_ALL_NAN);
  int64_t at = e->has_index ? e->index - base : nf_max(e->first, 0);
  nf_bits value = e->has_value || !s->length ? e->value : nf_element(s, nf_max(e->first, 0));
  if (strays) {
    const int64_t near = (int64_t[]){e->first, e->last, e->first_nan, e->last_nan,
                                     nf_below(rng, s->length + 1)}[nf_below(rng, 5)];
    at = nf_below(rng, 4) ? near : at;
    value = nf_below(rng, 4) && near >= 0 && near < s->length ? nf_element(s, near) : value;
    value = draw_seldom(rng, 2)
                ? (nf_bits[]){0, value ^ s->format->sign, nf_nan(s->format)}[nf_below(rng, 3)]
                : value;
  }
  return (nf_result){value,
                     (m->counts_in_row && !is_fixed ? nf_member_position(m, at) : at) + base};
}

static void draw_set_results(nf_work *w, int64_t stray, nf_rng *rng, nf_result *results) {
  const nf_family *family = nf_family_of(w->spec->op);
  nf_expected taken = NF_NOTHING_TAKEN;
  for (int64_t output = 0; output < w->rows * w->each; output++) {
    const int64_t done = family->sets == NF_PREFIXES ? output % w->each : 0;
    nf_members m;
    nf_members_at(&m, nf_row_of(w, output / w->each), output / w->each, 0);
    family->members(w, output, &m);
    taken = done ? taken : NF_NOTHING_TAKEN;
    nf_reduce_step(&m.slice, &taken, done, m.slice.length);
    const nf_expected e = nf_reduce_finish(&m.slice, taken);
    results[output] = draw_result(&m, &e, output == stray, rng);
  }
}

void draw_results(nf_work *w, int64_t stray, nf_rng *rng, nf_result *results) {
  if (!nf_is_of_rows(nf_family_of(w->spec->op)->sets))
    draw_set_results(w, stray, rng, results);
  else
    for (int64_t row = 0; row < w->rows; row++)
      draw_row_results(w, row, stray >= 0 && stray / w->each == row, rng, results + row * w->each);
}

nf_contract draw_contract(nf_rng *rng) {
  nf_contract c = nf_presets[nf_below(rng, nf_preset_count)];
  if (nf_one_in(rng, 3))
    return c;
  c = (nf_contract){.nan = nf_below(rng, 5),
                    .ties = nf_below(rng, 3),
                    .nan_ties = nf_below(rng, 3),
                    .zeros = nf_below(rng, 3),
                    .subnormals = draw_seldom(rng, 3),
                    .nan_bits = draw_seldom(rng, 4),
                    .signalling = draw_seldom(rng, 2),
                    .initial = {nf_one_in(rng, 6) ? NF_CONSTANT_LOSING_FINITE : draw_seldom(rng, 2),
                                (double)nf_below(rng, 3) - 1},
                    .by_magnitude = draw_seldom(rng, 2),
                    .index_base = draw_seldom(rng, 2)};
  c.all_nan = (nf_fallback){{draw_seldom(rng, 5), 0.5}, draw_seldom(rng, 2), nf_below(rng, 3) - 1};
  c.empty = (nf_fallback){{draw_seldom(rng, 5), 0.5}, draw_seldom(rng, 2), nf_below(rng, 3) - 1};
  c.rtol =
      (nf_tolerance){nf_one_in(rng, 8), ldexp((double)nf_below(rng, 2), -(int)nf_below(rng, 60))};
  c.atol =
      (nf_tolerance){nf_one_in(rng, 8), ldexp((double)nf_below(rng, 2), -(int)nf_below(rng, 60))};
  for (int i = 0; i < nf_rule_count; i++) {
    int words = 0;
    while (nf_rules[i]->words[words])
      words++;
    c.rules[i] = (uint8_t)nf_below(rng, words);
  }
  return c;
}
