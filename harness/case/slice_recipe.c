#include "harness/case/slice_recipe.h"
#include "reference/values.h"

static int64_t to_key(const nf_slice_type *c, nf_bits x) {
  if (c->format->is_integer) {
    const int64_t key =
        nf_max((int64_t)(nf_key(c->format, x) - c->format->sign), -(int64_t)c->format->top);
    return c->is_max ? key : -key;
  }
  int64_t magnitude = (int64_t)nf_magnitude(c->format, x);
  return nf_is_negative(c->format, x) == c->is_max ? -magnitude : magnitude;
}

static nf_bits special(const nf_slice_type *c, uint64_t which) {
  return nf_special(c->format, c->is_max, (int)(which % NF_SPECIAL_COUNT));
}

// Half are the few that any kernel has a rule for, so that they often meet in one slice.
static nf_bits some_special(const nf_slice_type *c, uint8_t choice) {
  static const uint8_t common[] = {NF_QUIET_NAN, NF_LOSING_INF, NF_WINNING_INF,  NF_NEGATIVE_ZERO,
                                   NF_QUIET_NAN, NF_LOSING_INF, NF_LOSING_FINITE};
  return special(c, choice & 1 ? common[choice / 2 % NF_COUNT(common)] : choice / 2);
}

static int64_t integer_level(const nf_slice_type *c, uint8_t level, nf_rng *rng) {
  const int64_t top = (int64_t)c->format->top, sign = level & 1 ? -1 : 1;
  return level / 2 % 4 == 0   ? to_key(c, special(c, nf_random(rng)))
         : level / 2 % 4 == 1 ? sign * (top - nf_below_log(rng, top))
         : level / 2 % 4 == 2 ? sign * nf_below_log(rng, top)
                              : sign * nf_below(rng, top);
}

static int64_t level_key(const nf_slice_type *c, uint8_t level, nf_rng *rng) {
  if (c->format->is_integer)
    return integer_level(c, level, rng);
  int64_t largest = (int64_t)nf_largest(c->format), binade = (int64_t)nf_least_normal(c->format);
  int64_t one = to_key(c, special(c, NF_WINNING_ONE)), sign = level & 1 ? -1 : 1;
  switch (level / 2 % 8) {
  case 0:
    return 0;
  case 1: // subnormal
    return sign * nf_below_log(rng, binade);
  case 2: // near the end of the range
    return sign * (largest - nf_below_log(rng, binade));
  case 3:
  case 4: // any magnitude
    return sign * nf_below(rng, largest);
  case 5: // round
    return sign * (one + binade * nf_below(rng, 4));
  default: // everyday
    return sign * (one - 4 * binade + nf_below(rng, 10 * binade));
  }
}

static void set_numbers(const nf_slice_recipe *slice_recipe, const nf_slice_type *c,
                        nf_background kind, nf_slice_rule *b) {
  const uint64_t room = (uint64_t)b->top + nf_largest(c->format),
                 wanted = 1ULL << slice_recipe->spread % (8 * c->format->size - 1),
                 range = wanted < room ? wanted : room;
  if (range == 0)
    return;
  if (kind == NF_RANDOM) {
    b->fill_kind = NF_ANY_NUMBERS;
    b->shift = __builtin_clzll(range);
    return;
  }
  // Where there are fewer keys than elements, the ramp is a staircase.
  b->fill_kind = kind == NF_RISING ? NF_RAMP_UP : NF_RAMP_DOWN;
  b->shift = (int)nf_max(nf_bit_width(c->length) - nf_bit_width((int64_t)range) + 1, 0);
  b->state = range / (uint64_t)(((c->length - 1) >> b->shift) + 1);
}

// Returns the best number in the background, or the value that it is all made of.
static nf_bits set_background(const nf_slice_recipe *slice_recipe, const nf_slice_type *c,
                              nf_rng *rng, nf_slice_rule *b) {
  const nf_background kind = (nf_background)(slice_recipe->background % NF_BACKGROUND_COUNT);
  b->fill_kind = NF_ONE_VALUE;
  b->shift = 0;
  b->top = kind == NF_ZEROS ? 0 : level_key(c, slice_recipe->level, rng);
  b->state = nf_random(rng);
  const nf_bits best =
      kind == NF_SPECIAL ? some_special(c, slice_recipe->level) : nf_from_key(c, b->top);
  for (int i = 0; i < NF_COUNT(b->few); i++)
    b->few[i] = kind == NF_ZEROS                    ? i % 2 * c->format->sign
                : kind != NF_MIXED                  ? best
                : i < 2 || slice_recipe->spread & 1 ? some_special(c, (uint8_t)nf_random(rng))
                                                    : b->few[i - 2];
  if (kind == NF_NOISE || kind == NF_MIXED || kind == NF_ZEROS)
    b->fill_kind = kind == NF_NOISE ? NF_ANY_BITS : NF_FEW_VALUES;
  else if (kind != NF_FLAT && kind != NF_SPECIAL)
    set_numbers(slice_recipe, c, kind, b);
  return best;
}

static nf_bits some_nan(const nf_format *f, uint8_t detail, nf_rng *rng) {
  nf_bits sign = detail & 1 ? f->sign : 0, payloads = f->sign - 1 - f->top;
  switch (detail / 2 % 8) {
  case 0:
    return sign | (f->top + payloads);
  case 1: // signalling with a low payload, mostly
    return sign | (f->top + 1 + (nf_bits)nf_below_log(rng, (int64_t)payloads));
  case 2:
    return sign | (f->top + 1 + nf_random(rng) % payloads);
  case 3:
    return sign | nf_nan(f);
  default:
    return nf_nan(f);
  }
}

// `best` is the best key so far.
static nf_bits plant_value(const nf_plant *plant, const nf_slice_type *c, int64_t best,
                           nf_bits previous, nf_rng *rng) {
  const nf_format *f = c->format;
  int64_t top = (int64_t)f->top;
  // An ulp, a few, or any distance at all.
  int64_t reach = plant->detail % 4 == 1 ? 4 * (int64_t)nf_least_normal(f) : top;
  int64_t margin = 1 + (plant->detail % 4 == 0   ? 0
                        : plant->detail % 4 == 2 ? nf_below_log(rng, reach)
                                                 : nf_below(rng, reach));
  switch (plant->role % NF_ROLE_COUNT) {
  case NF_WINNER:
    return nf_from_key(c, best < top - margin ? best + margin : best < top - 2 ? best + 1 : top);
  case NF_TIE:
    return previous;
  case NF_RUNNER_UP:
    return nf_from_key(c, best > margin - top ? best - margin : -top);
  case NF_A_NAN:
    return f->is_integer ? some_special(c, plant->detail) : some_nan(f, plant->detail, rng);
  case NF_A_SPECIAL:
    return some_special(c, plant->detail);
  default:
    return nf_negated(f, previous);
  }
}

static int64_t plant_position(const nf_plant *plant, int64_t length, int64_t previous,
                              nf_rng *rng) {
  int64_t distance = plant->distance % length;
  switch (plant->anchor % NF_ANCHOR_COUNT) {
  case NF_FROM_START:
    return distance;
  case NF_FROM_END:
    return length - 1 - distance;
  case NF_ANYWHERE:
    return nf_below(&(nf_rng){plant->distance}, length);
  case NF_FROM_TILE: {
    int64_t tile = distance ? distance : length, tiles = length / tile;
    int64_t edge = nf_one_in(rng, 3) ? tiles : 1 + nf_below_log(rng, tiles);
    return (edge * tile + nf_below(rng, 3) - 1) % length;
  }
  case NF_AFTER:
    return (previous + distance) % length;
  default:
    return (previous + length - distance) % length;
  }
}

void nf_slice_recipe_rule(const nf_slice_recipe *slice_recipe, const nf_slice_type *slice_type,
                          int64_t shift, nf_slice_rule *slice_rule) {
  const nf_format *f = slice_type->format;
  const int64_t length = slice_type->length;
  nf_rng rng = {slice_recipe->seed};
  nf_bits value = set_background(slice_recipe, slice_type, &rng, slice_rule);
  int64_t best = nf_is_nan(f, value) ? level_key(slice_type, slice_recipe->spread, &rng)
                                     : to_key(slice_type, value);
  int64_t position = 0;
  slice_rule->overlay_count = slice_recipe->plant_count % (NF_MAX_PLANTS + 1);
  for (int p = 0; p < slice_rule->overlay_count; p++) {
    const nf_plant *plant = &slice_recipe->plants[p];
    value = plant_value(plant, slice_type, best, value, &rng);
    best = nf_is_nan(f, value) ? best : nf_max(best, to_key(slice_type, value));
    position = plant_position(plant, length, position, &rng);
    const int64_t step = (int64_t)1 << plant->extra_step % 16, first = (position + shift) % length;
    slice_rule->overlays[p] =
        (nf_overlay){value, first, nf_min(first + plant->extra * step, length - 1), step};
  }
}
