// Shortens a failing slice in small steps, to see whether it still fails near a given length. The
// right element and the returned one are kept, and only the gaps around them are cut. A step leaves
// half of a gap, or some thousands of elements, or removes whole tiles and leaves some of the gap.
#include "harness/case/extras.h"
#include "harness/search/minimize.h"
#include "harness/search/shrink_passes.h"

#include <string.h>

enum { MOST_GAPS = 3, LEAST_TILE = 32, LEAST_UNIT = 4096, LONGEST_PERIOD = 1100 };

typedef struct {
  int count;
  struct {
    int64_t start, size, cut;
  } gaps[MOST_GAPS];
} cuts;

typedef enum { FROM_MIDDLE, FROM_START, FROM_END, SIDES } side;

static int64_t length_of(const nf_shrink *s) {
  return nf_view_length(&nf_shrink_input(s)->spec.view);
}

// The position of the element that was returned; or of the right one, if that is not known.
static int64_t origin(const nf_shrink *s) {
  const nf_failure *f = &s->best->failure;
  const bool is_anywhere = !(f->outputs & NF_INDEX_OUTPUT) && !f->allowed.count &&
                           f->got.value == nf_shrink_input(s)->fill;
  return f->origin < 0 || is_anywhere ? f->winner : f->origin;
}

static cuts find_gaps(const nf_shrink *s) {
  if (nf_shrink_slice(s) < 0)
    return (cuts){1, {{0, length_of(s)}}};
  const int64_t winner = s->best->failure.winner, other = origin(s);
  const int64_t first = nf_min(winner, other), last = nf_max(winner, other);
  return (cuts){
      MOST_GAPS,
      {{0, first}, {first + 1, nf_max(last - first - 1, 0)}, {last + 1, length_of(s) - last - 1}}};
}

// The failing slice with those cuts, in as few rows as the target takes.
static nf_input with_cuts(const nf_shrink *s, const cuts *c, side from) {
  const nf_input *input = nf_shrink_input(s);
  nf_span kept[MOST_GAPS + 1];
  for (int64_t k = 0, i = 0; k <= c->count; k++) {
    const int64_t spare = k < c->count ? c->gaps[k].size - c->gaps[k].cut : 0;
    const int64_t end = k == c->count ? length_of(s)
                                      : c->gaps[k].start + (from == FROM_MIDDLE ? spare / 2
                                                            : from == FROM_END  ? spare
                                                                                : 0);
    kept[k] = (nf_span){i, nf_max(end - i, 0)};
    i = nf_max(i, end) + (k < c->count ? c->gaps[k].cut : 0);
  }
  return nf_input_of_spans(input, nf_max(nf_shrink_slice(s), 0), kept, c->count + 1,
                           nf_least_rows(&s->trial->setup->limits, input->spec.op));
}

static bool try_cuts(nf_shrink *s, const cuts *c, side sides) {
  int64_t left = length_of(s);
  for (int k = 0; k < c->count; k++)
    left -= c->gaps[k].cut;
  for (side from = 0;
       from < sides && !s->stopped && nf_range_has(s->trial->setup->limits.length, left); from++)
    if (nf_shrink_try(s, with_cuts(s, c, from)))
      return true;
  return false;
}

// Cuts all long gaps at once, by multiples of `period`, down to about `unit` elements.
static bool cut_long_gaps(nf_shrink *s, cuts c, int64_t unit, int64_t period, side sides) {
  bool is_long = false;
  for (int k = 0; k < c.count; k++) {
    c.gaps[k].cut = c.gaps[k].size > 2 * unit ? (c.gaps[k].size - unit) / period * period : 0;
    is_long |= c.gaps[k].cut > 0;
  }
  return is_long && try_cuts(s, &c, sides);
}

// Cuts one gap by the largest multiple of `period` that leaves half. A small gap is left alone,
// since cutting it would barely change the length, and only move the right element.
static bool halve(nf_shrink *s, cuts c, int64_t period, side sides) {
  for (int k = 0; k < c.count; k++) {
    c.gaps[k].cut = 8 * c.gaps[k].size < length_of(s) ? 0 : c.gaps[k].size / 2 / period * period;
    if (c.gaps[k].cut && try_cuts(s, &c, sides))
      return true;
    c.gaps[k].cut = 0;
  }
  return false;
}

static bool cut_one_gap(nf_shrink *s, cuts c, int64_t amount, side sides) {
  for (int k = 0; k < c.count; k++) {
    const bool is_tile = amount >= LEAST_TILE && !(amount & (amount - 1));
    const int64_t most = is_tile ? c.gaps[k].size - 1 : c.gaps[k].size / 2;
    c.gaps[k].cut = 8 * c.gaps[k].size >= length_of(s) && amount <= most ? amount : 0;
    if (c.gaps[k].cut && try_cuts(s, &c, sides))
      return true;
    c.gaps[k].cut = 0;
  }
  return false;
}

// Cuts a tile from every gap that has one, for a fault that needs the gaps in proportion.
static bool cut_every_gap(nf_shrink *s, cuts c, int64_t tile) {
  int gaps = 0;
  for (int k = 0; k < c.count; k++) {
    c.gaps[k].cut = c.gaps[k].size > tile ? tile : 0;
    gaps += c.gaps[k].cut > 0;
  }
  return gaps > 1 && try_cuts(s, &c, SIDES);
}

// A fault may recur with the period of a tile. That is most often a power of two, or the least
// length that fails, or one less. As a last resort, each small period is tried.
static bool take_step(nf_shrink *s, int64_t least) {
  const cuts c = find_gaps(s);
  const int64_t n = length_of(s), step = s->trial->setup->limits.length.step;
  const int64_t unit = nf_max(LEAST_UNIT, (int64_t)1 << nf_bit_width(least - 1));
  const int64_t periods[] = {unit * step, nf_max(least, 1), nf_max(least - 1, 1)};
  for (int i = 0; i < NF_COUNT(periods); i++)
    if (cut_long_gaps(s, c, unit, periods[i], SIDES))
      return true;
  for (int bit = nf_bit_width(n) - 1; bit >= 0; bit--)
    if (cut_one_gap(s, c, step << bit, SIDES) ||
        (bit == nf_bit_width(n) - 4 &&
         (halve(s, c, periods[1], SIDES) || halve(s, c, periods[2], SIDES))))
      return true;
  for (int64_t tile = (int64_t)1 << nf_bit_width(n / 4); tile >= LEAST_TILE; tile /= 2)
    if (cut_every_gap(s, c, tile))
      return true;
  for (int64_t period = 3; period <= LONGEST_PERIOD && !s->stopped; period++)
    if (n > 8 * unit ? unit == LEAST_UNIT && cut_long_gaps(s, c, unit, period, 1)
                     : n <= 8LL * LEAST_UNIT && cut_one_gap(s, c, period, 1))
      return true;
  return false;
}

// Tries the failing slice alone, as a contiguous row. False if the failure needs more than that.
static bool isolate(nf_shrink *s, int64_t least) {
  const nf_view *view = &nf_shrink_input(s)->spec.view;
  const int64_t unit = nf_max(LEAST_UNIT, (int64_t)1 << nf_bit_width(least - 1));
  const cuts c = find_gaps(s);
  return cut_long_gaps(s, c, unit, unit * s->trial->setup->limits.length.step, 1) ||
         (!nf_view_needs(view) &&
          nf_view_slices(view) <= nf_max(s->trial->setup->limits.rows.min, 1)) ||
         try_cuts(s, &c, 1);
}

// Moves the special elements toward the start. Cuts may have left them at the very end, where even
// a fault that shows at most positions seems to need the whole length.
static bool move_off_the_end(nf_shrink *s) {
  const cuts c = find_gaps(s);
  const nf_input *input = nf_shrink_input(s);
  const int64_t start = nf_max(nf_shrink_slice(s), 0) * length_of(s);
  nf_input moved = {input->spec, input->fill};
  for (int64_t i = 0; c.count == MOST_GAPS && i < input->mark_count; i++)
    if (input->marks[i].position >= start + c.gaps[0].size / 2)
      nf_input_add(&moved, input->marks[i].position - c.gaps[0].size / 2, input->marks[i].bits);
  if (moved.mark_count && moved.mark_count == input->mark_count)
    return nf_shrink_try(s, moved);
  nf_input_free(&moved);
  return false;
}

static bool drop_the_tail(nf_shrink *s) {
  cuts c = find_gaps(s);
  c.gaps[MOST_GAPS - 1].cut = c.gaps[MOST_GAPS - 1].size;
  return c.count == MOST_GAPS && c.gaps[MOST_GAPS - 1].cut && try_cuts(s, &c, 1);
}

static bool is_far(const nf_shrink *s, int64_t length) {
  return length_of(s) > length && !nf_is_near(length_of(s), length);
}

// Values are simplified only once no cut helps, since plainer ones may trigger another fault.
bool nf_approach(const nf_shrink_budget *budget, nf_witness *original, int64_t length,
                 bool *is_apart) {
  nf_shrink s = nf_shrink_begin(budget, original, NF_KEEP_VALUE_CLASSES);
  *is_apart = is_far(&s, length) && !budget->trial->setup->limits.length.listed &&
              nf_family_of(nf_shrink_input(&s)->spec.op)->form != NF_PLANES &&
              (isolate(&s, length) || s.stopped);
  bool may_move = true;
  for (int64_t steps = -1; *is_apart && !s.stopped && steps != s.steps && is_far(&s, length);) {
    if (take_step(&s, length))
      continue;
    steps = s.steps;
    nf_shrink_to_essentials(&s);
    nf_input_make_sparse(&original->c.calls[0]);
    nf_shrink_params(&s);
    for (s.part = nf_part_count(nf_shrink_input(&s)) - 1; s.part > 0; s.part--)
      nf_shrink_values(&s);
    nf_shrink_values(&s);
    nf_input_refill(&original->c.calls[0]);
    if (steps == s.steps && may_move)
      may_move = !move_off_the_end(&s);
    if (steps == s.steps)
      drop_the_tail(&s);
  }
  *is_apart &= is_far(&s, length);
  original->is_minimal = !s.stopped;
  return nf_shrink_end(&s);
}
