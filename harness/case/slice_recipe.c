#include "harness/case/slice_recipe.h"
#include "reference/values.h"

static int64_t to_key(const nf_slice_type *type, nf_bits x) {
  if (type->format->is_integer) {
    const int64_t key = nf_max((int64_t)(nf_key(type->format, x) - type->format->sign),
                               -(int64_t)type->format->top);
    return type->is_max ? key : -key;
  }
  int64_t magnitude = (int64_t)nf_magnitude(type->format, x);
  return nf_is_negative(type->format, x) == type->is_max ? -magnitude : magnitude;
}

static nf_bits special(const nf_slice_type *type, uint64_t which) {
  return nf_special(type->format, type->is_max, (int)(which % NF_SPECIAL_COUNT));
}

// Half are the few values that every kernel has a rule for, so that they often meet in one slice.
static nf_bits some_special(const nf_slice_type *type, uint8_t choice) {
  static const uint8_t common[] = {NF_QUIET_NAN, NF_LOSING_INF, NF_WINNING_INF,  NF_NEGATIVE_ZERO,
                                   NF_QUIET_NAN, NF_LOSING_INF, NF_LOSING_FINITE};
  return special(type, choice & 1 ? common[choice / 2 % NF_COUNT(common)] : choice / 2);
}

static int64_t integer_level(const nf_slice_type *type, uint8_t level, nf_rng *rng) {
  const int64_t top = (int64_t)type->format->top, sign = level & 1 ? -1 : 1;
  return level / 2 % 4 == 0   ? to_key(type, special(type, nf_random(rng)))
         : level / 2 % 4 == 1 ? sign * (top - nf_below_log(rng, top))
         : level / 2 % 4 == 2 ? sign * nf_below_log(rng, top)
                              : sign * nf_below(rng, top);
}

static int64_t level_key(const nf_slice_type *type, uint8_t level, nf_rng *rng) {
  if (type->format->is_integer)
    return integer_level(type, level, rng);
  int64_t largest = (int64_t)nf_largest(type->format),
          binade = (int64_t)nf_least_normal(type->format);
  int64_t one = to_key(type, special(type, NF_WINNING_ONE)), sign = level & 1 ? -1 : 1;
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
  case 5: // a small power of two
    return sign * (one + binade * nf_below(rng, 4));
  default: // a moderate magnitude
    return sign * (one - 4 * binade + nf_below(rng, 10 * binade));
  }
}

static void set_numbers(const nf_slice_recipe *recipe, const nf_slice_type *type,
                        nf_background kind, nf_slice_rule *rule) {
  const uint64_t room = (uint64_t)rule->top + nf_largest(type->format),
                 wanted = 1ULL << recipe->spread % (8 * type->format->size - 1),
                 range = wanted < room ? wanted : room;
  if (range == 0)
    return;
  if (kind == NF_RANDOM) {
    rule->fill_kind = NF_ANY_NUMBERS;
    rule->shift = __builtin_clzll(range);
    return;
  }
  // Where there are fewer keys than elements, the ramp is a staircase.
  rule->fill_kind = kind == NF_RISING ? NF_RAMP_UP : NF_RAMP_DOWN;
  rule->shift = (int)nf_max(nf_bit_width(type->length) - nf_bit_width((int64_t)range) + 1, 0);
  rule->state = range / (uint64_t)(((type->length - 1) >> rule->shift) + 1);
}

// Returns the best number in the background, or its only value.
static nf_bits set_background(const nf_slice_recipe *recipe, const nf_slice_type *type, nf_rng *rng,
                              nf_slice_rule *rule) {
  const nf_background kind = (nf_background)(recipe->background % NF_BACKGROUND_COUNT);
  rule->fill_kind = NF_ONE_VALUE;
  rule->shift = 0;
  rule->top = kind == NF_ZEROS ? 0 : level_key(type, recipe->level, rng);
  rule->state = nf_random(rng);
  const nf_bits best =
      kind == NF_SPECIAL ? some_special(type, recipe->level) : nf_from_key(type, rule->top);
  for (int i = 0; i < NF_COUNT(rule->few); i++)
    rule->few[i] = kind == NF_ZEROS              ? i % 2 * type->format->sign
                   : kind != NF_MIXED            ? best
                   : i < 2 || recipe->spread & 1 ? some_special(type, (uint8_t)nf_random(rng))
                                                 : rule->few[i - 2];
  if (kind == NF_NOISE || kind == NF_MIXED || kind == NF_ZEROS)
    rule->fill_kind = kind == NF_NOISE ? NF_ANY_BITS : NF_FEW_VALUES;
  else if (kind != NF_FLAT && kind != NF_SPECIAL)
    set_numbers(recipe, type, kind, rule);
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
static nf_bits plant_value(const nf_plant *plant, const nf_slice_type *type, int64_t best,
                           nf_bits previous, nf_rng *rng) {
  const nf_format *f = type->format;
  int64_t top = (int64_t)f->top;
  // An ulp, a few, or any distance at all.
  int64_t reach = plant->detail % 4 == 1 ? 4 * (int64_t)nf_least_normal(f) : top;
  int64_t margin = 1 + (plant->detail % 4 == 0   ? 0
                        : plant->detail % 4 == 2 ? nf_below_log(rng, reach)
                                                 : nf_below(rng, reach));
  switch (plant->role % NF_ROLE_COUNT) {
  case NF_WINNER:
    return nf_from_key(type, best < top - margin ? best + margin : best < top - 2 ? best + 1 : top);
  case NF_TIE:
    return previous;
  case NF_RUNNER_UP:
    return nf_from_key(type, best > margin - top ? best - margin : -top);
  case NF_A_NAN:
    return f->is_integer ? some_special(type, plant->detail) : some_nan(f, plant->detail, rng);
  case NF_A_SPECIAL:
    return some_special(type, plant->detail);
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

void nf_slice_recipe_rule(const nf_slice_recipe *recipe, const nf_slice_type *type, int64_t shift,
                          nf_slice_rule *rule) {
  const nf_format *f = type->format;
  const int64_t length = type->length;
  nf_rng rng = {recipe->seed};
  nf_bits value = set_background(recipe, type, &rng, rule);
  int64_t best = nf_is_nan(f, value) ? level_key(type, recipe->spread, &rng) : to_key(type, value);
  int64_t position = 0;
  rule->overlay_count = recipe->plant_count % (NF_MAX_PLANTS + 1);
  for (int p = 0; p < rule->overlay_count; p++) {
    const nf_plant *plant = &recipe->plants[p];
    value = plant_value(plant, type, best, value, &rng);
    best = nf_is_nan(f, value) ? best : nf_max(best, to_key(type, value));
    position = plant_position(plant, length, position, &rng);
    const int64_t step = (int64_t)1 << plant->extra_step % 16, first = (position + shift) % length;
    rule->overlays[p] =
        (nf_overlay){value, first, nf_min(first + plant->extra * step, length - 1), step};
  }
}
