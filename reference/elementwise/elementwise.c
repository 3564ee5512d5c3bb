// Elementwise ops: each output is the better of two values.
#include "reference/members.h"
#include "reference/values.h"

enum { MAXIMUM, MINIMUM, CLAMP, RELU };
enum { LO, HI };

static nf_op_row ops[] = {
    [MAXIMUM] = {"maximum", true, NF_VALUE_OUTPUT, "x, y, n", .extras = {{"y", NF_PARTNERS}},
                 .signature = "x: T[n], y: T[n] -> value: T[n]"},
    [MINIMUM] = {"minimum", false, NF_VALUE_OUTPUT, "x, y, n", .extras = {{"y", NF_PARTNERS}},
                 .signature = "x: T[n], y: T[n] -> value: T[n]"},
    [CLAMP] = {"clamp",
               true,
               NF_VALUE_OUTPUT,
               "x, n, lo, hi",
               {{"lo", NF_ELEMENT}, {"hi", NF_ELEMENT}},
               .signature = "x: T[n], lo: T, hi: T -> value: T[n]"},
    [RELU] = {"relu", true, NF_VALUE_OUTPUT, "x, n", .signature = "x: T[n] -> value: T[n]"},
    {0}};

static int variant(const nf_spec *spec) { return (int)(nf_ops[spec->op] - ops); }
static nf_bits bound(const nf_spec *spec, int which) { return (nf_bits)spec->params[which]; }

static const char *refusal(const nf_spec *spec) {
  const nf_format *f = nf_spec_format(spec);
  return variant(spec) != CLAMP                                           ? NULL
         : nf_is_nan(f, bound(spec, LO)) || nf_is_nan(f, bound(spec, HI)) ? "a bound is a NaN"
         : nf_key(f, bound(spec, LO)) > nf_key(f, bound(spec, HI))        ? "lo is above hi"
                                                                          : NULL;
}

static void fit(nf_spec *spec) {
  const nf_format *f = nf_spec_format(spec);
  if (variant(spec) != CLAMP)
    return;
  const nf_bits lo = nf_is_nan(f, bound(spec, LO)) ? nf_extreme(f, false) : bound(spec, LO),
                hi = nf_is_nan(f, bound(spec, HI)) ? nf_extreme(f, true) : bound(spec, HI);
  const bool is_swapped = nf_key(f, lo) > nf_key(f, hi);
  spec->params[LO] = (int64_t)(is_swapped ? hi : lo);
  spec->params[HI] = (int64_t)(is_swapped ? lo : hi);
}

static void draw(nf_spec *spec, nf_rng *rng) {
  for (int i = LO; i <= HI && variant(spec) == CLAMP; i++)
    spec->params[i] = (int64_t)nf_draw_special(rng, nf_spec_format(spec), true);
}

// Rivals come at each element of a short input, and at its ends and now and then in a long one.
static void draw_inputs(const nf_spec *spec, nf_rng *rng, void *const *inputs) {
  const nf_format *f = nf_spec_format(spec);
  const int64_t n = nf_view_length(&spec->view), shift = nf_below_log(rng, nf_max(n, 1));
  const int64_t step = 1 + n / 1024 + (nf_one_in(rng, 2) ? 0 : nf_below_log(rng, 64));
  const bool has_y = variant(spec) <= MINIMUM;
  if (has_y && nf_one_in(rng, 3)) {
    nf_fill(f->size, inputs[1], n, nf_draw_special(rng, f, true));
  } else if (has_y) {
    memcpy(inputs[1], (char *)inputs[0] + shift * f->size, (size_t)((n - shift) * f->size));
    memcpy((char *)inputs[1] + (n - shift) * f->size, inputs[0], (size_t)(shift * f->size));
  }
  for (int64_t i = 0; i < n;
       i = i < 8 || i >= n - 8 ? i + 1 : nf_min(i + 1 + nf_below(rng, step), n - 8)) {
    const nf_bits other =
        has_y ? nf_load(f->size, inputs[0], i) : bound(spec, (int)nf_below(rng, 2));
    if (nf_one_in(rng, 2))
      nf_store(f->size, inputs[has_y], i, nf_draw_rival(rng, f, other));
  }
}

static void fix(nf_spec *spec, int64_t unit, int number) {
  static const int bounds[][2] = {{NF_LOSING_ONE, NF_WINNING_ONE},
                                  {0, NF_WINNING_INF},
                                  {NF_LOSING_INF, NF_NEGATIVE_ZERO},
                                  {NF_WINNING_ONE, NF_WINNING_ONE},
                                  {NF_LOSING_FINITE, NF_WINNING_SUBNORMAL}};
  (void)unit;
  for (int i = LO; i <= HI && variant(spec) == CLAMP; i++)
    spec->params[i] =
        (int64_t)nf_special(nf_spec_format(spec), true, bounds[number % NF_COUNT(bounds)][i]);
}

static nf_set_rules set_rules(const nf_spec *spec, const nf_contract *contract) {
  (void)contract;
  return (nf_set_rules){.partner = bound(spec, LO), bound(spec, HI), variant(spec) == CLAMP};
}

static void pair_up(const nf_work *w, nf_members *m, nf_bits first, nf_bits second) {
  nf_store(w->format->size, m->few, 0, first);
  nf_store(w->format->size, m->few, 1, second);
}

// A clamp is the lesser of `hi` and of what the first step gives.
static void members(nf_work *w, int64_t output, nf_members *m) {
  const int size = w->format->size;
  const nf_bits x = nf_load(size, w->inputs[0], output);
  m->start = m->few_positions[0] = m->few_positions[1] = output;
  m->positions = m->few_positions;
  m->slice.elements = m->few;
  m->slice.length = 2;
  pair_up(w, m, x,
          variant(w->spec) <= MINIMUM ? nf_load(size, w->inputs[1], output) : bound(w->spec, LO));
  if (variant(w->spec) != CLAMP)
    return;
  const nf_bits got = w->got.value ? nf_load(size, w->got.value, output) : 0;
  pair_up(w, m, nf_before_ceiling(&m->slice, w->got.value ? &got : NULL), bound(w->spec, HI));
  m->slice.is_max = false;
}

// The first output from `i` on that is not plainly right.
NF_ALWAYS_INLINE int64_t skim(int size, nf_shortcut s, nf_work *w, int64_t i) {
  const void *x = w->inputs[0], *y = variant(w->spec) <= MINIMUM ? w->inputs[1] : NULL;
  const nf_bits lo = bound(w->spec, LO), hi = bound(w->spec, HI);
  const int64_t ceiling = variant(w->spec) == CLAMP ? nf_rank(&s.order, hi) : INT64_MAX,
                n = w->length;
  bool has_nan = false;
  int64_t judged = 0;
  for (; i < n && s.is_open && !s.ties_last; i++) {
    const nf_bits a = nf_load(size, x, i), b = y ? nf_load(size, y, i) : lo,
                  got = nf_load(size, s.value, i);
    const int64_t ranks[] = {nf_rank(&s.order, a), nf_rank(&s.order, b)};
    if (!nf_is_nan(&s.format, a) && !nf_is_nan(&s.format, b)) {
      const nf_bits best = ranks[1] > ranks[0] ? b : a;
      if (got != (nf_max(ranks[0], ranks[1]) > ceiling ? hi : best))
        break;
    } else {
      nf_leader l = NF_NO_LEADER;
      nf_lead(&s, &l, a, 0);
      nf_lead(&s, &l, b, 0);
      l.value = l.rank > ceiling && !nf_is_nan(&s.format, l.value) ? hi : l.value;
      if (!nf_is_leader(size, &s, &l, i))
        break;
      has_nan = true;
    }
    judged++;
  }
  w->judged += judged;
  w->judged_nan |= has_nan;
  return i;
}

static void judge(nf_work *w) {
  const nf_shortcut shortcut = nf_shortcut_of(w);
  for (int64_t i = 0; i < w->length; i++) {
    i = NF_BY_SIZE(skim, w->format->size, shortcut, w, i);
    if (i < w->length)
      nf_judge_output(w, i);
  }
}

const nf_family nf_elementwise_family = {"elementwise",      NF_FLAT_ARRAY,
                                         .sets = NF_PAIRS,   .ops = ops,
                                         .refusal = refusal, .fit = fit,
                                         .draw = draw,       .draw_inputs = draw_inputs,
                                         .fix = fix,         .set_rules = set_rules,
                                         .judge = judge,     .members = members};
