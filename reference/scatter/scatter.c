// Scatters: each output is the best of what it held, and of the elements that have its id.
#include "reference/members.h"
#include "reference/values.h"

enum { SEGMENTS };
enum { X, IDS, STARTS };

#define OP(name, is_max)                                                                           \
  {                                                                                                \
    name, is_max, NF_VALUE_OUTPUT, "x, ids, n, segments", {{"segments", NF_IMPLIED, 1}},           \
        {{"ids", NF_IDS}, {"value", NF_STARTS}}, .signature = signature                            \
  }
static const char signature[] =
    "x: T[n], ids: I[n] in 0..segments - 1, value: T[segments] -> value";
static nf_op_row ops[] = {OP("scattermax", true), OP("scattermin", false), {0}};

enum { TAKES_PART, KEPT_IF_ALONE, IGNORED };
static nf_rule rules[] = {{"old_value", {"takes-part", "kept-if-alone", "ignored"}}, {0}};

static void shape(const nf_spec *spec, nf_view *outputs) {
  *outputs = nf_view_of_rows(1, spec->params[SEGMENTS]);
}

static const char *refusal(const nf_spec *spec) {
  return nf_bit_count(spec->view.axes) != 1 ? "x has one dim"
         : spec->params[SEGMENTS] < 1       ? "there is no output"
                                            : NULL;
}

static void draw(nf_spec *spec, nf_rng *rng) {
  const int64_t n = nf_max(nf_view_length(&spec->view), 1);
  spec->params[SEGMENTS] =
      nf_one_in(rng, n > 256 ? 8 : 64)
          ? (nf_one_in(rng, 3) ? 1 << 15 : 1 << 16) + 1 + nf_below_log(rng, 1 << 14)
          : nf_draw_near_tile(rng, n + 2);
}

// Ids collide in a warp where they come in runs, and across blocks where they take turns.
static void draw_ids(int64_t *ids, int64_t n, int64_t count, nf_rng *rng) {
  const int64_t run = nf_one_in(rng, 2) ? 1 : nf_draw_near_tile(rng, n);
  const int64_t used = nf_one_in(rng, 2) ? count : nf_draw_near_tile(rng, count);
  const int64_t lowest = nf_one_in(rng, 2) ? 0 : count - used;
  const bool take_turns = nf_one_in(rng, 3), is_ragged = nf_one_in(rng, 2);
  for (int64_t i = 0, id = 0; i < n;) {
    id = !take_turns ? nf_below(rng, used) : id + 1 < used ? id + 1 : 0;
    for (int64_t end = nf_min(i + (is_ragged && run > 1 ? 1 + nf_below(rng, 2 * run) : run), n);
         i < end; i++)
      ids[i] = lowest + id;
  }
}

static void draw_inputs(const nf_spec *spec, nf_rng *rng, void *const *inputs) {
  const nf_format *f = nf_spec_format(spec);
  const bool is_max = nf_op_is_max(spec->op);
  const int64_t n = nf_view_length(&spec->view), count = spec->params[SEGMENTS];
  draw_ids(inputs[IDS], n, count, rng);
  nf_fill(f->size, inputs[STARTS], count,
          nf_one_in(rng, 4) ? nf_draw_special(rng, f, is_max) : nf_extreme(f, !is_max));
  for (int64_t i = 0, step = nf_one_in(rng, 2) ? 0 : 1 + count / 256; step && i < count;
       i += 1 + nf_below(rng, 2 * step))
    nf_store(f->size, inputs[STARTS], i,
             n && nf_one_in(rng, 2) ? nf_load(f->size, inputs[X], nf_below(rng, n))
                                    : nf_draw_special(rng, f, is_max));
}

// An output for each slice, and some that have none.
static void fix(nf_spec *spec, int64_t unit, int number) {
  spec->params[SEGMENTS] =
      nf_view_length(&spec->view) / nf_max(unit, 1) + 1 + (number % 16 == 15 ? 1 << 16 : 0);
}

static nf_set_rules set_rules(const nf_spec *spec, const nf_contract *contract) {
  const int setting = nf_setting(contract, rules);
  (void)spec;
  return (nf_set_rules){.starts_group = setting == TAKES_PART, setting != IGNORED};
}

// The members of all outputs, one after another. Output i has those from ends[i - 1] to ends[i].
typedef struct {
  int64_t *ends, *positions;
  char *elements;
} grouping;

NF_ALWAYS_INLINE void deal(int size, const nf_work *w, grouping g) {
  const int64_t *ids = w->inputs[IDS];
  const nf_set_rules r = set_rules(w->spec, w->contract);
  memset(g.ends, 0, (size_t)w->each * sizeof *g.ends);
  for (int64_t i = 0; i < w->length; i++)
    g.ends[ids[i]]++;
  for (int64_t i = 0, at = 0; i < w->each; i++) {
    const int64_t count = g.ends[i];
    if (count ? r.starts_group : r.fills_group) {
      g.positions[at] = -1;
      nf_store(size, g.elements, at++, nf_load(size, w->inputs[STARTS], i));
    }
    g.ends[i] = at;
    at += count;
  }
  for (int64_t i = 0; i < w->length; i++) {
    const int64_t at = g.ends[ids[i]]++;
    g.positions[at] = i;
    nf_store(size, g.elements, at, nf_load(size, w->inputs[X], i));
  }
}

static grouping group(nf_work *w) {
  const int64_t most = w->length + w->each;
  int64_t *room = w->scratch(w, (w->each + most) * 8 + most * w->format->size);
  const grouping g = {room, room + w->each, (char *)(room + w->each + most)};
  NF_BY_SIZE(deal, w->format->size, w, g);
  return g;
}

static void choose(const nf_work *w, grouping g, int64_t output, nf_members *m) {
  const int64_t from = output ? g.ends[output - 1] : 0;
  m->positions = g.positions + from;
  m->slice.elements = g.elements + from * w->format->size;
  m->slice.length = g.ends[output] - from;
  m->start = m->slice.length ? nf_max(m->positions[m->slice.length - 1], 0) : 0;
}

static void members(nf_work *w, int64_t output, nf_members *m) { choose(w, group(w), output, m); }

// The leader of each output. False if any is not plainly right.
NF_ALWAYS_INLINE bool skim(int size, nf_shortcut s, nf_work *w) {
  const int64_t *ids = w->inputs[IDS];
  nf_leader *leaders = w->scratch(w, w->each * (int64_t)sizeof *leaders);
  bool is_right = true, has_nan = false;
  for (int64_t i = 0; i < w->each; i++) {
    leaders[i] = NF_NO_LEADER;
    nf_lead(&s, &leaders[i], nf_load(size, w->inputs[STARTS], i), 0);
  }
  for (int64_t i = 0; i < w->length; i++) {
    nf_leader *l = &leaders[ids[i]];
    const nf_bits x = nf_load(size, w->inputs[X], i);
    if (nf_rank(&s.order, x) >= l->rank || nf_is_nan(&s.format, x))
      nf_lead(&s, l, x, 0);
  }
  for (int64_t i = 0; i < w->each; i++) {
    is_right &= nf_is_leader(size, &s, &leaders[i], i);
    has_nan |= leaders[i].has_nan;
  }
  w->judged += is_right ? w->each : 0;
  w->judged_nan |= is_right && has_nan;
  return is_right;
}

static void judge(nf_work *w) {
  const nf_shortcut shortcut = nf_shortcut_of(w);
  if (shortcut.is_open && nf_setting(w->contract, rules) == TAKES_PART &&
      NF_BY_SIZE(skim, w->format->size, shortcut, w))
    return;
  const grouping g = group(w);
  nf_members m;
  nf_members_at(&m, nf_row_of(w, 0), 0, 0);
  for (int64_t output = 0; output < w->each; output++) {
    choose(w, g, output, &m);
    nf_judge_run(w, &shortcut, output, &m);
  }
}

const nf_family nf_scatter_family = {
    "scatter",          NF_FLAT_ARRAY,          .sets = NF_GROUPS,
    .ops = ops,         .rules = rules,         .shape = shape,
    .refusal = refusal, .draw = draw,           .draw_inputs = draw_inputs,
    .fix = fix,         .set_rules = set_rules, .judge = judge,
    .members = members};
