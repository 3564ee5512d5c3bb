// Memory, time and random numbers.
#ifndef NF_UTIL_H
#define NF_UTIL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define NF_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int64_t nf_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t nf_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t nf_round_up(int64_t n, int64_t unit) { return (n + unit - 1) / unit * unit; }
// The number of bits that n needs: 0 for 0.
static inline int nf_bit_width(int64_t n) { return n > 0 ? 64 - __builtin_clzll((uint64_t)n) : 0; }

// These end the process with status 3 when memory runs out. nf_alloc zeroes.
void *nf_checked(void *allocation) __attribute__((returns_nonnull));
static inline void *nf_alloc(size_t bytes) { return nf_checked(calloc(bytes ? bytes : 1, 1)); }
static inline void *nf_realloc(void *old, size_t bytes) {
  return nf_checked(realloc(old, bytes ? bytes : 1));
}

// Memory for cases is reused, since new pages are dear. But the few cases that need more than this
// give the rest back, or a long run's memory would creep up with each new largest case.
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

// From the system, so that runs on many machines differ.
uint64_t nf_entropy(void);

// SplitMix64: any seed is a good state.
typedef struct {
  uint64_t state;
} nf_rng;

static inline uint64_t nf_random(nf_rng *rng) {
  uint64_t z = rng->state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}
// In [0, n), for n > 0.
static inline int64_t nf_below(nf_rng *rng, int64_t n) {
  return (int64_t)(((unsigned __int128)nf_random(rng) * (uint64_t)n) >> 64);
}
static inline bool nf_one_in(nf_rng *rng, int n) { return nf_below(rng, n) == 0; }
// In [0, n), with each bit width about as likely as another.
static inline int64_t nf_below_log(nf_rng *rng, int64_t n) {
  int width = (int)nf_below(rng, nf_bit_width(n - 1) + 1);
  int64_t least = width ? (int64_t)1 << (width - 1) : 0;
  return least + nf_below(rng, nf_min(n - least, nf_max(least, 1)));
}

#endif
