// Scans: each output is the best of a prefix.
#include "reference/members.h"

static const char signature[] = "x: T[rows, n] -> value: T[rows, n], index: I[rows, n]";
static nf_op_row ops[] = {{"cummax", true, NF_BOTH_OUTPUTS, "x, rows, n", .signature = signature},
                          {"cummin", false, NF_BOTH_OUTPUTS, "x, rows, n", .signature = signature},
                          {0}};

// A scan carries its best from tile to tile, and from level to level. So some slices get a new
// best, or a tie with it, at the edges of a few tiles.
static void draw_inputs(const nf_spec *spec, nf_rng *rng, void *const *inputs) {
  const nf_format *f = nf_spec_format(spec);
  const int64_t n = nf_view_length(&spec->view), rows = nf_view_slices(&spec->view);
  const bool is_max = nf_op_is_max(spec->op);
  const uint64_t best = nf_key(f, nf_extreme(f, is_max));
  for (int64_t row = 0; n && row < rows; row += 1 + nf_below(rng, 3)) {
    const int64_t tile = nf_draw_tile(rng, n), tiles = n / tile + 1;
    for (int64_t at = 0, short_of = 16; short_of > 0; short_of -= !nf_one_in(rng, 4)) {
      at += tile * nf_below_log(rng, tiles / 4 + 2);
      const int64_t place = at + nf_below(rng, 3) - 1;
      if (place >= n)
        break;
      nf_store(f->size, inputs[0], row * n + nf_max(place, 0),
               nf_of_key(f, is_max ? best - (uint64_t)short_of : best + (uint64_t)short_of));
    }
  }
}

static void members(nf_work *w, int64_t output, nf_members *m) {
  m->slice.length = output % w->length + 1;
}

// Most elements change nothing. This is the last output that repeats output `i`, and rightly.
NF_ALWAYS_INLINE int64_t end_of_reign(int size, const nf_shortcut *s, const nf_members *m,
                                      int64_t n, int64_t i, const nf_leader *l) {
  const int64_t first = m->row * n;
  const nf_bits value = s->value ? nf_load(size, s->value, first + i) : 0;
  for (; i + 1 < n; i++) {
    const nf_bits x = nf_load(size, m->slice.elements, i + 1);
    if (nf_is_nan(&s->format, x) || nf_rank(&s->order, x) > l->rank ||
        (s->ties_last && nf_rank(&s->order, x) == l->rank) ||
        (s->value && nf_load(size, s->value, first + i + 1) != value) ||
        (s->index && s->index[first + i + 1] != l->index + s->base))
      break;
  }
  return i;
}

// The first output from `i` on that is not plainly right.
NF_ALWAYS_INLINE int64_t skim(int size, nf_shortcut s, const nf_members *m, int64_t n, int64_t i,
                              nf_leader *leader, bool *judged_nan) {
  nf_leader l = *leader;
  bool has_nan = *judged_nan;
  for (; i < n; i++) {
    nf_lead(&s, &l, nf_load(size, m->slice.elements, i), i);
    if (!nf_is_leader(size, &s, &l, m->row * n + i))
      break;
    has_nan |= l.has_nan;
    i = end_of_reign(size, &s, m, n, i, &l);
  }
  *leader = l;
  *judged_nan = has_nan;
  return i;
}

// A value that passed still does while the rest is as it was. To judge it again may take a search.
static bool is_as_before(const nf_work *w, int64_t output, const nf_expected *e,
                         const nf_expected *before) {
  bool is_same = w->outputs == NF_VALUE_OUTPUT && e->by == before->by && e->bar == before->bar &&
                 e->value == before->value && nf_is_covered(e);
  for (int side = 0; is_same && side <= (w->versus != NF_ALONE); side++)
    is_same = nf_result_of(w, side ? w->other : w->got, output).value ==
              nf_result_of(w, side ? w->other : w->got, output - 1).value;
  return is_same;
}

// For a prefix of this length that is not covered: the value before it again, at any index.
static bool is_as_plausible(const nf_work *w, int64_t output, int64_t length) {
  bool is = true;
  for (int side = 0; is && side <= (w->versus != NF_ALONE); side++) {
    const nf_results results = side ? w->other : w->got;
    const nf_result got = nf_result_of(w, results, output);
    is = got.value == nf_result_of(w, results, output - 1).value &&
         (!(w->outputs & NF_INDEX_OUTPUT) ||
          (uint64_t)got.index - (uint64_t)w->contract->index_base < (uint64_t)length);
  }
  return is;
}

// One mistake spoils all outputs after it, so a slice is left after a few.
static void judge_row(nf_work *w, const nf_shortcut *s, int64_t row) {
  enum { MOST_FAILURES = 4 };
  nf_members m;
  nf_members_at(&m, nf_row_of(w, row), row, 0);
  nf_leader leader = NF_NO_LEADER;
  nf_expected taken = NF_NOTHING_TAKEN, before = taken;
  for (int64_t i = 0, stepped = 0, passed = -2, failures = 0;
       i < w->length && failures < MOST_FAILURES; i++) {
    const int64_t from = i;
    i = NF_BY_SIZE(skim, w->format->size, *s, &m, w->length, i, &leader, &w->judged_nan);
    w->judged += i - from;
    if (i == w->length)
      break;
    m.slice.length = i + 1;
    nf_reduce_step(&m.slice, &taken, stepped, i + 1);
    stepped = i + 1;
    const nf_expected e = nf_reduce_finish(&m.slice, taken);
    const bool is_known = passed == i - 1 && is_as_before(w, row * w->length + i, &e, &before);
    w->judged += is_known;
    w->judged_nan |= is_known && e.first_nan >= 0;
    if (is_known || nf_judge_members(w, row * w->length + i, &m, &e))
      passed = i;
    else
      failures++;
    before = e;
    // From the third element on, a prefix that is not covered stays so, under the same rule.
    for (; !nf_is_covered(&e) && passed == i && i >= 2 && i + 1 < w->length &&
           is_as_plausible(w, row * w->length + i + 1, i + 2);
         passed = ++i)
      w->skipped[nf_skip_rule_of(&e)]++;
  }
}

static void judge(nf_work *w) {
  const nf_shortcut shortcut = nf_shortcut_of(w);
  for (int64_t row = 0; row < w->rows; row++)
    judge_row(w, &shortcut, row);
}

const nf_family nf_scan_family = {
    "scan",         NF_ALONG_AXIS,     .sets = NF_PREFIXES, .ops = ops, .draw_inputs = draw_inputs,
    .judge = judge, .members = members};
