#include "reference/sieve.h"

typedef struct {
  int64_t best; // an order of the numbers, as the op ranks them; INT64_MIN if there is none
  bool has_nan, has_signalling;
} summary;

// Free of branches, in integers no wider than they need be, so that it compiles to vector code.
#define DEFINE_SUMMARIZE(name, Int, lowest)                                                        \
  __attribute__((always_inline)) static inline summary name(const nf_slice *s, int size,           \
                                                            int64_t start, int64_t count) {        \
    const Int magnitudes = (Int)(s->format->sign - 1), top = (Int)s->format->top;                  \
    const Int quiet = (Int)nf_quiet_bit(s->format), is_signed = -(Int)!s->contract->by_magnitude;  \
    const Int zeros_tie = s->contract->zeros != NF_ZEROS_ORDERED,                                  \
              flip = -(Int)!nf_op_is_max(s->op);                                                   \
    Int best = (lowest), nans = 0, signalling = 0;                                                 \
    for (int64_t i = start; i < start + count; i++) {                                              \
      const Int x = (Int)nf_load(size, s->elements, i), magnitude = x & magnitudes;                \
      const Int negative = -(Int)(x != magnitude) & is_signed, is_nan = -(Int)(magnitude > top);   \
      const Int order = ((magnitude ^ negative) + (negative & zeros_tie)) ^ flip;                  \
      const Int key = (order & ~is_nan) | ((lowest)&is_nan);                                       \
      best = key > best ? key : best;                                                              \
      nans |= is_nan;                                                                              \
      signalling |= is_nan & ~x & quiet;                                                           \
    }                                                                                              \
    return (summary){best == (lowest) ? INT64_MIN : best, nans != 0, signalling != 0};             \
  }

DEFINE_SUMMARIZE(summarize_narrow, int32_t, INT32_MIN)
DEFINE_SUMMARIZE(summarize_wide, int64_t, INT64_MIN)

enum { FIRST_BEST, LAST_BEST, FIRST_NAN, LAST_NAN, SIGNALLING };

NF_VECTORIZED static void sift(const nf_slice *s, int64_t found[NF_MOST_CHUNKS]) {
  const int size = s->format->size;
  int64_t best = INT64_MIN;
  for (int64_t at = 0; at < s->length; at += NF_CHUNK) {
    // The last chunk overlaps the one before it, so that all have one length.
    const int64_t start = at + NF_CHUNK <= s->length ? at : s->length - NF_CHUNK;
    const summary chunk = size == 1   ? summarize_narrow(s, 1, start, NF_CHUNK)
                          : size == 2 ? summarize_narrow(s, 2, start, NF_CHUNK)
                          : size == 4 ? summarize_narrow(s, 4, start, NF_CHUNK)
                                      : summarize_wide(s, 8, start, NF_CHUNK);
    found[FIRST_BEST] = chunk.best > best ? start : found[FIRST_BEST];
    found[LAST_BEST] = chunk.best >= best ? start : found[LAST_BEST];
    best = chunk.best > best ? chunk.best : best;
    found[FIRST_NAN] = chunk.has_nan && found[FIRST_NAN] < 0 ? start : found[FIRST_NAN];
    found[LAST_NAN] = chunk.has_nan ? start : found[LAST_NAN];
    found[SIGNALLING] = chunk.has_signalling ? start : found[SIGNALLING];
  }
}

int nf_chunks_that_matter(const nf_slice *s, int64_t starts[NF_MOST_CHUNKS]) {
  int64_t found[NF_MOST_CHUNKS] = {-1, -1, -1, -1, -1};
  sift(s, found);
  int count = 0;
  for (int64_t after = -1;; after = starts[count++]) {
    int64_t next = INT64_MAX;
    for (int k = 0; k < NF_MOST_CHUNKS; k++)
      next = found[k] > after && found[k] < next ? found[k] : next;
    if (next == INT64_MAX)
      return count;
    starts[count] = next;
  }
}
