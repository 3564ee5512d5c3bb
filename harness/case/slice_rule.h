// A brush gives each element of one slice from its position alone, so that any part of the slice
// can be painted by itself: a background, and strokes over it.
#ifndef NF_SLICE_RULE_H
#define NF_SLICE_RULE_H

#include "reference/dtype.h"
#include "reference/random.h"

typedef struct {
  const nf_format *format;
  bool is_max;
  int64_t length;
} nf_canvas;

typedef enum {
  NF_ONE_VALUE,  // few[0]
  NF_FEW_VALUES, // any of `few`
  NF_ANY_BITS,
  NF_ANY_NUMBERS, // up to `top`
  NF_RAMP_UP,     // to `top`
  NF_RAMP_DOWN,   // from it
} nf_texture;

// One value, from `first` to `last` in steps.
typedef struct {
  nf_bits value;
  int64_t first, last, step;
} nf_stroke;

enum { NF_MOST_STROKES = 4 };

typedef struct {
  nf_texture texture;
  int shift;      // of the random bits; or of a position, to give its step in a ramp
  int64_t top;    // a key
  uint64_t state; // the seed; or the rise of a step
  nf_bits few[4];
  int stroke_count;
  nf_stroke strokes[NF_MOST_STROKES]; // each lies over those before it
} nf_brush;

static inline void nf_brush_dot(nf_brush *b, int64_t position, nf_bits value) {
  b->strokes[b->stroke_count++] = (nf_stroke){value, position, position, 1};
}

// Numbers are handled as keys: integers an ulp apart, higher for the better one under the op.
static inline nf_bits nf_from_key(const nf_canvas *c, int64_t key) {
  if (c->format->is_integer) // an unsigned one has its middle at 0
    return nf_of_key(c->format, c->format->sign + (uint64_t)(c->is_max ? key : -key));
  nf_bits negative = c->is_max ? key < 0 : key > 0;
  return (negative * c->format->sign) | (nf_bits)(key < 0 ? -key : key);
}

// A texture that is not a ramp repeats after so many elements: a prime, so that no tile lines up
// with it.
enum { NF_PERIOD = 65521 };
static inline bool nf_is_ramp(nf_texture texture) { return texture >= NF_RAMP_UP; }

// Both are read first, so that they can stay in registers.
NF_ALWAYS_INLINE nf_bits nf_either(bool first, nf_bits a, nf_bits b) { return first ? a : b; }

// `texture` is the brush's, as a constant. Unless it is a ramp, `i` is below the period.
NF_ALWAYS_INLINE nf_bits nf_background_at(nf_texture texture, const nf_brush *b, const nf_canvas *c,
                                          int64_t i) {
  uint32_t z = ((uint32_t)b->state + (uint32_t)i) * 0x9e3779b1;
  z = (z ^ (z >> 15)) * 0x85ebca6b;
  switch (texture) {
  case NF_ONE_VALUE:
    return b->few[0];
  case NF_FEW_VALUES:
    return nf_either(z >> 31, nf_either(z >> 30 & 1, b->few[3], b->few[2]),
                     nf_either(z >> 30 & 1, b->few[1], b->few[0]));
  case NF_ANY_BITS:
    return nf_random(&(nf_rng){b->state + (uint64_t)i}) & nf_all_bits(c->format);
  case NF_ANY_NUMBERS:
    return nf_from_key(c,
                       b->top - (int64_t)(((uint64_t)z << 32 | (z ^ (z >> 13))) >> 1 >> b->shift));
  default:
    return nf_from_key(c, b->top - ((texture == NF_RAMP_UP ? c->length - 1 - i : i) >> b->shift) *
                                       (int64_t)b->state);
  }
}

// Calls `function(texture, ...)` with a constant texture.
#define NF_BY_TEXTURE(function, texture, ...)                                                      \
  ((texture) == NF_ONE_VALUE     ? function(NF_ONE_VALUE, __VA_ARGS__)                             \
   : (texture) == NF_FEW_VALUES  ? function(NF_FEW_VALUES, __VA_ARGS__)                            \
   : (texture) == NF_ANY_BITS    ? function(NF_ANY_BITS, __VA_ARGS__)                              \
   : (texture) == NF_ANY_NUMBERS ? function(NF_ANY_NUMBERS, __VA_ARGS__)                           \
   : (texture) == NF_RAMP_UP     ? function(NF_RAMP_UP, __VA_ARGS__)                               \
                                 : function(NF_RAMP_DOWN, __VA_ARGS__))

// Writes the whole slice.
void nf_brush_paint(const nf_brush *brush, const nf_canvas *canvas, void *slice);

#endif
