// Segmented reductions: each output is the best of the elements between two offsets.
#include "reference/members.h"

enum { SEGMENTS };

#define OP(name, is_max)                                                                           \
  {                                                                                                \
    name, is_max, NF_BOTH_OUTPUTS, "x, n, offsets, segments", {{"segments", NF_IMPLIED, 1}},       \
        {{"offsets", NF_BOUNDS}}, .signature = signature                                           \
  }
static const char signature[] =
    "x: T[n], offsets: I[segments + 1] offsets to n -> value: T[segments], index: I[segments]";
static nf_op_row ops[] = {OP("segmax", true), OP("segmin", false), {0}};

static nf_rule rules[] = {{"segment_index", {"relative", "absolute"}}, {0}};

static void shape(const nf_spec *spec, nf_view *outputs) {
  *outputs = nf_view_of_rows(1, spec->params[SEGMENTS]);
}

static const char *refusal(const nf_spec *spec) {
  return nf_bit_count(spec->view.axes) != 1 ? "x has one dim"
         : spec->params[SEGMENTS] < 1       ? "there is no segment"
                                            : NULL;
}

static void draw(nf_spec *spec, nf_rng *rng) {
  const int64_t n = nf_max(nf_view_length(&spec->view), 1);
  spec->params[SEGMENTS] = nf_one_in(rng, 4)
                               ? nf_draw_near_tile(rng, n + 2)
                               : 1 + n / nf_draw_near_tile(rng, n) + nf_below_log(rng, 4);
}

// Equal ones; any sizes; or tiny and empty ones, with a few that take all the rest.
static void draw_inputs(const nf_spec *spec, nf_rng *rng, void *const *inputs) {
  const int64_t n = nf_view_length(&spec->view), count = spec->params[SEGMENTS];
  const int64_t style = nf_below(rng, 4), huge = nf_below(rng, count), usual = n / count + 1;
  int64_t *offsets = inputs[1];
  offsets[0] = 0;
  for (int64_t i = 0; i < count; i++) {
    const int64_t left = n - offsets[i];
    const int64_t size = style == 0          ? (left + count - i - 1) / (count - i)
                         : nf_one_in(rng, 8) ? 0
                         : style == 1        ? nf_below(rng, 2 * usual)
                         : style == 2        ? nf_draw_near_tile(rng, 4 * usual)
                         : i == huge         ? nf_max(left - 2 * (count - i), left / 2)
                                             : nf_below(rng, 4);
    offsets[i + 1] = offsets[i] + nf_min(size, left);
  }
  offsets[count] = n;
}

// A segment for each slice; and in every other call, an empty one as well.
static void fix(nf_spec *spec, int64_t unit, int number) {
  spec->params[SEGMENTS] = nf_max(nf_view_length(&spec->view) / nf_max(unit, 1), 1) << number % 2;
}

static nf_set_rules set_rules(const nf_spec *spec, const nf_contract *contract) {
  (void)spec;
  return (nf_set_rules){nf_setting(contract, rules)};
}

static void members(nf_work *w, int64_t output, nf_members *m) {
  const int64_t *offsets = w->inputs[1];
  m->start = offsets[output];
  m->slice.elements = (const char *)w->inputs[0] + m->start * w->format->size;
  m->slice.length = offsets[output + 1] - m->start;
  m->counts_in_row = nf_setting(w->contract, rules);
}

static void judge(nf_work *w) {
  const nf_shortcut shortcut = nf_shortcut_of(w);
  nf_members m;
  nf_members_at(&m, nf_row_of(w, 0), 0, 0);
  for (int64_t output = 0; output < w->each; output++) {
    members(w, output, &m);
    nf_judge_run(w, &shortcut, output, &m);
  }
}

const nf_family nf_segment_family = {
    "segment",          NF_FLAT_ARRAY,          .sets = NF_RUNS,
    .ops = ops,         .rules = rules,         .shape = shape,
    .refusal = refusal, .draw = draw,           .draw_inputs = draw_inputs,
    .fix = fix,         .set_rules = set_rules, .judge = judge,
    .members = members};
