// One pass finds the blocks that hold the places, and only those are searched. Both go a vector
// at a time, in the element's own width. A last vector, chunk or block overlaps the one before it.
#include "reference/sieve.h"

typedef struct {
  int64_t best; // the order of the best number; INT64_MIN if there is none
  bool has_nan, has_signalling;
} summary;

// The elements whose bits under `mask` are from `least` to `least + span`.
typedef struct {
  nf_bits mask, least, span;
} pattern;

enum { VECTOR_BYTES = 32 };
#define CHOOSE(mask, a, b) (((mask) & (a)) | (~(mask) & (b)))

// A number's order is its magnitude, with all bits flipped if it is negative, and again for min.
#define DEFINE_LOOPS(bits)                                                                         \
  NF_ALWAYS_INLINE summary summarize##bits(const nf_slice *s, int64_t start, int64_t end) {        \
    typedef int##bits##_t Int;                                                                     \
    typedef Int Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1)));                     \
    enum { LANES = VECTOR_BYTES / sizeof(Int) };                                                   \
    const Int top = (Int)s->format->top, magnitudes = INT##bits##_MAX, none = INT##bits##_MIN;     \
    const Int is_signed = s->contract->by_magnitude ? 0 : -1, flip = s->is_max ? 0 : -1;           \
    Vector best = (Vector){0} + none, odd = {0};                                                   \
    for (int64_t at = start; at < end; at += LANES) {                                              \
      const Vector x =                                                                             \
          *(const Vector *)((const Int *)s->elements + (at + LANES < end ? at : end - LANES));     \
      const Vector is_nan = (x & magnitudes) > top;                                                \
      const Vector key = CHOOSE(is_nan, none, (x & magnitudes) ^ ((x < 0) & is_signed) ^ flip);    \
      best = CHOOSE(key > best, key, best);                                                        \
      odd |= is_nan & (~x | 1);                                                                    \
    }                                                                                              \
    Int all_best = none, all_odd = 0;                                                              \
    for (int k = 0; k < LANES; k++) {                                                              \
      all_best = best[k] > all_best ? best[k] : all_best;                                          \
      all_odd |= odd[k];                                                                           \
    }                                                                                              \
    return (summary){all_best == none ? INT64_MIN : all_best, all_odd != 0,                        \
                     (all_odd & (Int)nf_quiet_bit(s->format)) != 0};                               \
  }                                                                                                \
  NF_ALWAYS_INLINE bool holds##bits(const nf_slice *s, pattern p, int64_t at) {                    \
    typedef uint##bits##_t Bits;                                                                   \
    typedef Bits Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1)));                    \
    typedef int64_t Words __attribute__((vector_size(VECTOR_BYTES)));                              \
    const Vector *x = (const Vector *)((const Bits *)s->elements + at);                            \
    Words any = {0};                                                                               \
    for (size_t k = 0; k < NF_CHUNK * sizeof(Bits) / VECTOR_BYTES; k++)                            \
      any |= (Words)((x[k] & (Bits)p.mask) - (Bits)p.least <= (Bits)p.span);                       \
    return any[0] | any[1] | any[2] | any[3];                                                      \
  }

DEFINE_LOOPS(8)
DEFINE_LOOPS(16)
DEFINE_LOOPS(32)
DEFINE_LOOPS(64)

#define BY_SIZE(name, size, ...)                                                                   \
  ((size) == 1   ? name##8(__VA_ARGS__)                                                            \
   : (size) == 2 ? name##16(__VA_ARGS__)                                                           \
   : (size) == 4 ? name##32(__VA_ARGS__)                                                           \
                 : name##64(__VA_ARGS__))

static int64_t block_end(const nf_slice *s, int64_t start) {
  return start + NF_BLOCK < s->length ? start + NF_BLOCK : s->length;
}

// The first or the last match in a block that has one.
NF_ALWAYS_INLINE int64_t find(const nf_slice *s, int size, pattern p, int64_t start, bool last) {
  const int64_t final = block_end(s, start) - NF_CHUNK, step = last ? -1 : 1;
  int64_t at = last ? final : start;
  while (!BY_SIZE(holds, size, s, p, at)) {
    at += step * NF_CHUNK;
    at = at < start ? start : at > final ? final : at;
  }
  for (at += last ? NF_CHUNK - 1 : 0; (nf_load(size, s->elements, at) & p.mask) - p.least > p.span;)
    at += step;
  return at;
}

enum { FIRST_BEST, LAST_BEST, FIRST_NAN, LAST_NAN, SIGNALLING };

NF_ALWAYS_INLINE void sift(const nf_slice *s, int size, int64_t found[NF_MOST_PLACES]) {
  const nf_format *f = s->format;
  const bool zeros_tie = s->contract->zeros != NF_ZEROS_ORDERED;
  const int64_t flip = s->is_max ? 0 : -1;
  int64_t best = INT64_MIN;
  for (int64_t at = 0; at < s->length; at += NF_BLOCK) {
    const int64_t start = at + NF_CHUNK <= s->length ? at : s->length - NF_CHUNK;
    summary block = BY_SIZE(summarize, size, s, start, block_end(s, start));
    if (zeros_tie && block.best == ~flip) // -0 is then +0
      block.best = flip;
    found[FIRST_BEST] = block.best > best ? start : found[FIRST_BEST];
    found[LAST_BEST] = block.best >= best && block.best > INT64_MIN ? start : found[LAST_BEST];
    best = block.best > best ? block.best : best;
    found[FIRST_NAN] = block.has_nan && found[FIRST_NAN] < 0 ? start : found[FIRST_NAN];
    found[LAST_NAN] = block.has_nan ? start : found[LAST_NAN];
    found[SIGNALLING] = block.has_signalling ? start : found[SIGNALLING];
  }
  const int64_t order = best ^ flip;
  const nf_bits magnitudes = f->sign - 1,
                x = order < 0 ? f->sign | (nf_bits)~order : (nf_bits)order;
  const bool any_sign = s->contract->by_magnitude || (zeros_tie && x == 0);
  const pattern number = {magnitudes | (any_sign ? 0 : f->sign), x, 0},
                nan = {magnitudes, f->top + 1, magnitudes - f->top - 1},
                signalling = {magnitudes, f->top + 1, nf_quiet_bit(f) - 2};
  for (int k = 0; k < NF_MOST_PLACES; k++)
    if (found[k] >= 0)
      found[k] = find(s, size,
                      k <= LAST_BEST  ? number
                      : k <= LAST_NAN ? nan
                                      : signalling,
                      found[k], k == LAST_BEST || k == LAST_NAN);
}

NF_VECTORIZED static void sift_any(const nf_slice *s, int64_t found[NF_MOST_PLACES]) {
  if (s->format->size == 1)
    sift(s, 1, found);
  else if (s->format->size == 2)
    sift(s, 2, found);
  else if (s->format->size == 4)
    sift(s, 4, found);
  else
    sift(s, 8, found);
}

int nf_places_that_matter(const nf_slice *s, int64_t places[NF_MOST_PLACES]) {
  int64_t found[NF_MOST_PLACES] = {-1, -1, -1, -1, -1};
  sift_any(s, found);
  int count = 0;
  for (int64_t after = -1;; after = places[count++]) {
    int64_t next = INT64_MAX;
    for (int k = 0; k < NF_MOST_PLACES; k++)
      next = found[k] > after && found[k] < next ? found[k] : next;
    if (next == INT64_MAX)
      return count;
    places[count] = next;
  }
}
