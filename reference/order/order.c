#include "reference/order/order.h"

#include "reference/values.h"

enum { NF_TOPK, NF_SORT, NF_KTH };
enum { NF_K };
// The rules, and the words of the first.
enum { NF_NAN_ORDER, NF_STABLE, NF_SORTED, NF_TOPK_END, NF_SORT_ORDER };
enum {
  NF_AS_NAN_RULE,
  NF_NAN_GREATEST,
  NF_NAN_LEAST,
  NF_NAN_LAST,
  NF_NAN_BY_SIGN,
  NF_NAN_ANYWHERE
};

static nf_op_row ops[] = {
    [NF_TOPK] = {"topk",
                 true,
                 NF_BOTH_OUTPUTS,
                 "x, rows, n, k",
                 {{"k", NF_SIZE, 1}},
                 .signature =
                     "x: T[rows, n], k: i64 in 1..n -> value: T[rows, k], index: I[rows, k]"},
    [NF_SORT] = {"sort", true, NF_BOTH_OUTPUTS, "x, rows, n",
                 .signature = "x: T[rows, n] -> value: T[rows, n], index: I[rows, n]"},
    [NF_KTH] = {"kth",
                true,
                NF_BOTH_OUTPUTS,
                "x, rows, n, k",
                {{"k", NF_SIZE, 1}},
                .signature = "x: T[rows, n], k: i64 in 1..n -> value: T[rows], index: I[rows]"},
    {0}};

static nf_rule rules[] = {
    [NF_NAN_ORDER] = {"nan_order",
                      {"as-nan-rule", "greatest", "least", "last", "by-sign", "unspecified"}},
    [NF_STABLE] = {"stable", {"false", "true"}},
    [NF_SORTED] = {"sorted", {"true", "false"}},
    [NF_TOPK_END] = {"topk", {"largest", "smallest"}},
    [NF_SORT_ORDER] = {"sort", {"ascending", "descending"}},
    {0}};

static int variant(const nf_spec *spec) { return (int)(nf_ops[spec->op] - ops); }

nf_ranking nf_ranking_of(const nf_spec *spec, const nf_contract *c) {
  const nf_format *f = nf_spec_format(spec);
  const bool is_topk = variant(spec) == NF_TOPK,
             descends = is_topk ? !nf_setting(c, &rules[NF_TOPK_END])
                                : nf_setting(c, &rules[NF_SORT_ORDER]);
  int place = nf_setting(c, &rules[NF_NAN_ORDER]);
  if (place == NF_AS_NAN_RULE)
    place = c->nan == NF_NAN_PROPAGATE ? NF_NAN_GREATEST
            : c->nan == NF_NAN_SKIP    ? NF_NAN_LAST
                                       : NF_NAN_ANYWHERE;
  nf_ranking r = {nf_order_of(c, f, descends),
                  .skipped = variant(spec) == NF_KTH ? spec->params[NF_K] - 1 : 0,
                  .descends = descends,
                  .flushes = nf_may_flush(&(nf_slice){c, f}) && !f->is_integer,
                  .is_sorted = !is_topk || !nf_setting(c, &rules[NF_SORTED]),
                  .is_stable = nf_setting(c, &rules[NF_STABLE]),
                  .is_silent = place == NF_NAN_ANYWHERE};
  for (int sign = 0; sign < 2; sign++) {
    const bool is_greatest = place == NF_NAN_BY_SIGN ? !sign : place == NF_NAN_GREATEST;
    r.nan_merit[sign] = place != NF_NAN_LAST && is_greatest == descends ? INT64_MAX : INT64_MIN;
  }
  return r;
}

static nf_set_rules set_rules(const nf_spec *spec, const nf_contract *contract) {
  return (nf_set_rules){.ranking = nf_ranking_of(spec, contract)};
}

static bool has_k(const nf_spec *spec) { return variant(spec) != NF_SORT; }

static void shape(const nf_spec *spec, nf_view *outputs) {
  if (variant(spec) == NF_KTH)
    *outputs = nf_view_part(&spec->view, false);
  else if (has_k(spec))
    outputs->shape[nf_view_axis(outputs)] = spec->params[NF_K];
}

static const char *refusal(const nf_spec *spec) {
  return has_k(spec) && spec->params[NF_K] > nf_view_length(&spec->view) ? "k is more than n"
                                                                         : NULL;
}

static void fit(nf_spec *spec) {
  if (has_k(spec))
    spec->params[NF_K] = nf_max(nf_min(spec->params[NF_K], nf_view_length(&spec->view)), 1);
}

static void make_room(nf_spec *spec) {
  if (refusal(spec))
    spec->view = nf_view_of_rows(nf_view_slices(&spec->view), spec->params[NF_K]);
}

// Many kernels take k rounds over a slice, so in a large case k stays moderate, but now and then.
static void draw(nf_spec *spec, nf_rng *rng) {
  const int64_t n = nf_max(nf_view_length(&spec->view), 1),
                count = nf_max(nf_view_count(&spec->view), 1);
  const int64_t most =
      nf_one_in(rng, 16) ? nf_min(n, 4100) : nf_min(n, nf_max((1 << 20) / count, 8));
  const int64_t choices[] = {1,
                             2,
                             most,
                             most - 1,
                             (most + 1) / 2,
                             31 + nf_below(rng, 3),
                             1 + nf_below(rng, nf_min(most, 9)),
                             nf_draw_near_tile(rng, most),
                             nf_draw_near_tile(rng, most),
                             1 + nf_below(rng, most)};
  if (has_k(spec))
    spec->params[NF_K] = nf_max(nf_min(choices[nf_below(rng, NF_COUNT(choices))], n), 1);
}

typedef enum { CROWDED, FEW_REAL, DISTINCT, NANS, STYLES } style;

static void restyle(const nf_format *f, void *x, int64_t n, int64_t k, nf_rng *rng) {
  const style how = (style)nf_below(rng, STYLES);
  const bool is_max = !nf_one_in(rng, 4);
  const int64_t step = nf_one_in(rng, 3) ? 1 : nf_draw_tile(rng, n), start = nf_below(rng, n);
  // All that should win lie in one lane; or there are too few to win; or NaNs of both signs.
  const int64_t count = how == CROWDED    ? k + nf_below(rng, 3)
                        : how == FEW_REAL ? nf_below(rng, k + 1)
                        : how == NANS     ? 1 + nf_below_log(rng, n)
                                          : n;
  const uint64_t top = nf_key(f, nf_special(f, is_max, NF_WINNING_FINITE)),
                 span = nf_min(count, nf_min((int64_t)(f->sign >> 2), 1 << 20)) + 1;
  if (how == FEW_REAL)
    nf_fill(f->size, x, n, nf_special(f, is_max, nf_one_in(rng, 3) ? NF_QUIET_NAN : NF_LOSING_INF));
  const uint64_t level = how == DISTINCT && nf_one_in(rng, 2) ? f->sign + span / 2
                         : is_max                             ? top
                                                              : top + span;
  for (int64_t i = 0, at = start; i < nf_min(count, n); i++) {
    const nf_bits value =
        how == NANS ? nf_special(f, true, nf_one_in(rng, 2) ? NF_QUIET_NAN : NF_NEGATIVE_NAN)
                    : nf_of_key(f, level - (uint64_t)nf_below(rng, (int64_t)span));
    nf_store(f->size, x, how == DISTINCT ? i : at, value);
    at = how == NANS ? nf_below(rng, n) : at + step < n ? at + step : (at + step) % step;
  }
}

static void draw_inputs(const nf_spec *spec, nf_rng *rng, void *const *inputs) {
  const nf_format *f = nf_spec_format(spec);
  const int64_t n = nf_view_length(&spec->view),
                rows = nf_one_in(rng, 3) ? 0 : nf_view_slices(&spec->view);
  for (int64_t row = 0; n && row < rows; row += 1 + nf_below(rng, 3))
    restyle(f, (char *)inputs[0] + row * n * f->size, n,
            has_k(spec) ? spec->params[NF_K] : 1 + nf_below_log(rng, n), rng);
}

static void fix(nf_spec *spec, int64_t unit, int number) {
  const int64_t most = nf_min(unit, 1025),
                choices[] = {2, 1, most, 3, 32, 33, (most + 1) / 2, 31, 64, 65, 8, most - 1, 129};
  if (has_k(spec))
    spec->params[NF_K] = nf_min(choices[number % NF_COUNT(choices)],
                                nf_max((1 << 24) / nf_max(nf_view_count(&spec->view), 1), 2));
}

static void judge(nf_work *w) { nf_judge_rows(w, nf_judge_order); }

const nf_family nf_order_family = {"order",
                                   NF_ALONG_AXIS,
                                   .sets = NF_RANKINGS,
                                   .ops = ops,
                                   .rules = rules,
                                   .shape = shape,
                                   .refusal = refusal,
                                   .fit = fit,
                                   .make_room = make_room,
                                   .draw = draw,
                                   .draw_inputs = draw_inputs,
                                   .fix = fix,
                                   .judge = judge,
                                   .set_rules = set_rules};
