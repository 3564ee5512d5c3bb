// Memory and time.
#ifndef NF_UTIL_H
#define NF_UTIL_H

#include "reference/random.h"

#include <stdlib.h>

// These end the process with status 3 when memory runs out. nf_alloc zeroes.
void *nf_checked(void *allocation) __attribute__((returns_nonnull));
static inline void *nf_alloc(size_t bytes) { return nf_checked(calloc(bytes ? bytes : 1, 1)); }
static inline void *nf_realloc(void *old, size_t bytes) {
  return nf_checked(realloc(old, bytes ? bytes : 1));
}

// Buffers for cases are reused, since new pages are slow to fault in. One that grew past this size
// is given back, or a long run's memory would creep up with each new largest case.
enum { NF_KEPT_BYTES = 128 << 20 };
static inline bool nf_is_spare(int64_t held, int64_t needed) {
  return held > NF_KEPT_BYTES && needed <= NF_KEPT_BYTES;
}

typedef struct {
  void *data;
  int64_t capacity;
} nf_buffer;

// The old contents are lost if `bytes` is not what it was the last time.
void *nf_buffer_reserve(nf_buffer *buffer, int64_t bytes);

// Seconds on the monotonic clock.
double nf_now(void);

// Random bits from the operating system, so that runs on different machines differ.
uint64_t nf_entropy(void);

#endif
