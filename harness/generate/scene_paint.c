#include "harness/generate/scene.h"
#include "reference/values.h"

// Numbers are handled as keys: integers an ulp apart, higher for the better one under the op.
static inline nf_bits from_key(const nf_canvas *c, int64_t key) {
  if (c->format->is_integer) // an unsigned one has its middle at 0
    return nf_of_key(c->format, c->format->sign + (uint64_t)(c->is_max ? key : -key));
  nf_bits negative = c->is_max ? key < 0 : key > 0;
  return (negative * c->format->sign) | (nf_bits)llabs(key);
}

static int64_t to_key(const nf_canvas *c, nf_bits x) {
  if (c->format->is_integer) {
    const int64_t key =
        nf_max((int64_t)(nf_key(c->format, x) - c->format->sign), -(int64_t)c->format->top);
    return c->is_max ? key : -key;
  }
  int64_t magnitude = (int64_t)nf_magnitude(c->format, x);
  return nf_is_negative(c->format, x) == c->is_max ? -magnitude : magnitude;
}

static nf_bits special(const nf_canvas *c, uint64_t which) {
  return nf_special(c->format, c->is_max, (int)(which % NF_SPECIAL_COUNT));
}

// Half are the few that any kernel has a rule for, so that they often meet in one slice.
static nf_bits some_special(const nf_canvas *c, uint8_t choice) {
  static const uint8_t common[] = {NF_QUIET_NAN, NF_LOSING_INF, NF_WINNING_INF,  NF_NEGATIVE_ZERO,
                                   NF_QUIET_NAN, NF_LOSING_INF, NF_LOSING_FINITE};
  return special(c, choice & 1 ? common[choice / 2 % NF_COUNT(common)] : choice / 2);
}

static int64_t integer_level(const nf_canvas *c, uint8_t level, nf_rng *rng) {
  const int64_t top = (int64_t)c->format->top, sign = level & 1 ? -1 : 1;
  return level / 2 % 4 == 0   ? to_key(c, special(c, nf_random(rng)))
         : level / 2 % 4 == 1 ? sign * (top - nf_below_log(rng, top))
         : level / 2 % 4 == 2 ? sign * nf_below_log(rng, top)
                              : sign * nf_below(rng, top);
}

static int64_t level_key(const nf_canvas *c, uint8_t level, nf_rng *rng) {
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

// Inlined for each element size, so that the loops compile to plain stores.
__attribute__((always_inline)) static inline void paint_numbers(int size, nf_canvas c,
                                                                nf_background kind, int64_t top,
                                                                uint64_t range, uint64_t state,
                                                                int64_t count, void *slice) {
  const nf_format format = *c.format; // a copy that the stores cannot alias
  c.format = &format;
  if (kind == NF_RANDOM) {
    int shift = __builtin_clzll(range);
    for (int64_t i = 0; i < count; i++) {
      uint32_t z = ((uint32_t)state + (uint32_t)i) * 0x9e3779b1;
      z = (z ^ (z >> 15)) * 0x85ebca6b;
      uint64_t below = ((uint64_t)z << 32 | (z ^ (z >> 13))) >> 1 >> shift;
      nf_store(size, slice, i, from_key(&c, top - (int64_t)below));
    }
    return;
  }
  // Where there are fewer keys than elements, the ramp is a staircase.
  int tread = (int)nf_max(nf_bit_width(count) - nf_bit_width((int64_t)range) + 1, 0);
  int64_t rise = (int64_t)(range / (uint64_t)(((count - 1) >> tread) + 1));
  for (int64_t i = 0; i < count; i++) {
    int64_t steps = (kind == NF_RISING ? count - 1 - i : i) >> tread;
    nf_store(size, slice, i, from_key(&c, top - steps * rise));
  }
}

NF_VECTORIZED static void paint_pattern(const nf_scene *scene, const nf_canvas *c,
                                        nf_background kind, int64_t top, nf_rng *rng, int64_t count,
                                        void *slice) {
  const nf_format *f = c->format;
  if (kind == NF_NOISE || kind == NF_MIXED || kind == NF_ZEROS) {
    nf_bits few[4] = {0, f->sign, 0, f->sign};
    for (int i = 0; kind == NF_MIXED && i < NF_COUNT(few); i++)
      few[i] = i < 2 || scene->spread & 1 ? some_special(c, (uint8_t)nf_random(rng)) : few[i - 2];
    const int size = f->size;
    for (uint64_t i = 0, r = 0; i < (uint64_t)count; i++, r >>= 2) {
      r = kind == NF_NOISE || i % 32 == 0 ? nf_random(rng) : r;
      nf_store(size, slice, (int64_t)i, kind == NF_NOISE ? r : few[r % 4]);
    }
    return;
  }
  uint64_t room = (uint64_t)top + nf_largest(f), range = 1ULL << scene->spread % (8 * f->size - 1);
  range = range < room ? range : room;
  if (range == 0)
    nf_fill(f->size, slice, count, from_key(c, top));
  else if (f->is_integer)
    NF_BY_SIZE(paint_numbers, f->size, *c, kind, top, range, nf_random(rng), count, slice);
  else if (f->size == 1)
    paint_numbers(1, *c, kind, top, range, nf_random(rng), count, slice);
  else if (f->size == 2)
    paint_numbers(2, *c, kind, top, range, nf_random(rng), count, slice);
  else if (f->size == 4)
    paint_numbers(4, *c, kind, top, range, nf_random(rng), count, slice);
  else
    paint_numbers(8, *c, kind, top, range, nf_random(rng), count, slice);
}

// Returns the best number in the background, or the value that it is all made of.
static nf_bits paint_background(const nf_scene *scene, const nf_canvas *c, nf_rng *rng,
                                void *slice) {
  enum { PERIOD = 65521 }; // a prime, so that no tile lines up with the repeats
  const int size = c->format->size;
  nf_background kind = (nf_background)(scene->background % NF_BACKGROUND_COUNT);
  int64_t top = kind == NF_ZEROS ? 0 : level_key(c, scene->level, rng);
  nf_bits best = kind == NF_SPECIAL ? some_special(c, scene->level) : from_key(c, top);
  if (kind == NF_FLAT || kind == NF_SPECIAL) {
    nf_fill(size, slice, c->length, best);
    return best;
  }
  int64_t count = kind == NF_RISING || kind == NF_FALLING ? c->length : nf_min(c->length, PERIOD);
  paint_pattern(scene, c, kind, top, rng, count, slice);
  for (int64_t done = count; done < c->length; done += count)
    memcpy((char *)slice + done * size, slice, (size_t)(nf_min(count, c->length - done) * size));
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
static nf_bits plant_value(const nf_plant *plant, const nf_canvas *c, int64_t best,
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
    return from_key(c, best < top - margin ? best + margin : best < top - 2 ? best + 1 : top);
  case NF_TIE:
    return previous;
  case NF_RUNNER_UP:
    return from_key(c, best > margin - top ? best - margin : -top);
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

void nf_scene_paint(const nf_scene *scene, const nf_canvas *canvas, int64_t shift, void *slice) {
  const nf_format *f = canvas->format;
  const int64_t length = canvas->length;
  nf_rng rng = {scene->seed};
  nf_bits value = paint_background(scene, canvas, &rng, slice);
  int64_t best =
      nf_is_nan(f, value) ? level_key(canvas, scene->spread, &rng) : to_key(canvas, value);
  int64_t position = 0;
  for (int p = 0; p < scene->plant_count % (NF_MAX_PLANTS + 1); p++) {
    const nf_plant *plant = &scene->plants[p];
    value = plant_value(plant, canvas, best, value, &rng);
    best = nf_is_nan(f, value) ? best : nf_max(best, to_key(canvas, value));
    position = plant_position(plant, length, position, &rng);
    int64_t step = (int64_t)1 << plant->extra_step % 16;
    for (int64_t i = (position + shift) % length, copies = 0; i < length && copies <= plant->extra;
         i += step, copies++)
      nf_store(f->size, slice, i, value);
  }
}
