// Arithmetic on sizes, and sets of small numbers.
#ifndef NF_REFERENCE_SIZES_H
#define NF_REFERENCE_SIZES_H

#include <stdbool.h>
#include <stdint.h>

#define NF_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int64_t nf_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t nf_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t nf_round_up(int64_t n, int64_t unit) { return (n + unit - 1) / unit * unit; }
// The number of bits that n needs: 0 for 0.
static inline int nf_bit_width(int64_t n) { return n > 0 ? 64 - __builtin_clzll((uint64_t)n) : 0; }

typedef uint64_t nf_mask;
static inline nf_mask nf_bit(int member) { return (nf_mask)1 << member; }
static inline int nf_first_bit(nf_mask mask) { return __builtin_ctzll(mask); }
static inline int nf_bit_count(nf_mask mask) { return __builtin_popcountll(mask); }

#endif
