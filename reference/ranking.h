// How a contract ranks a slice's elements, where the outputs are the best few in order.
#ifndef NF_RANKING_H
#define NF_RANKING_H

#include "reference/random.h"
#include "reference/sets.h"

// It is higher the earlier an element is due among the outputs.
static inline int64_t nf_merit(const nf_ranking *r, const nf_format *f, nf_bits x) {
  if (__builtin_expect(nf_is_nan(f, x), 0))
    return nf_is_negative(f, x) ? r->nan_merit[1] : r->nan_merit[0];
  return nf_rank(&r->order, r->flushes && nf_is_subnormal(f, x) ? x & f->sign : x);
}

// Two sums of these agree if their terms do, in any order, and otherwise once in 2^64.
static inline uint64_t nf_mixed_merit(int64_t merit) {
  return nf_random(&(nf_rng){(uint64_t)merit});
}

// Where subnormals may flush, it is open which elements tie with a zero.
static inline bool nf_has_open_ties(const nf_ranking *r, const nf_format *f, int64_t merit) {
  return r->flushes && (merit == nf_merit(r, f, 0) || merit == nf_merit(r, f, f->sign));
}

// With no index, a value that ties with an element must also stand for one.
static inline bool nf_must_count_zeros(const nf_ranking *r, const nf_slice *x) {
  return !(x->outputs & NF_INDEX_OUTPUT) && !r->flushes && !x->format->is_integer &&
         x->contract->zeros == NF_ZEROS_EQUAL;
}

// How the elements stand to the worst of `count` outputs.
typedef struct {
  int64_t count, ties;   // of the outputs: all, and those that are as bad
  int64_t better, equal; // of the elements
  uint64_t mixed;        // the sum for the outputs that are better, less that for the elements
} nf_standing;

// The outputs that are better than their worst must be just the elements that are, and the rest
// must be among those that tie with it.
static inline bool nf_are_the_best(const nf_ranking *r, nf_standing s) {
  return r->skipped ? s.better <= r->skipped && r->skipped < s.better + s.equal
                    : !s.mixed && s.better == s.count - s.ties && s.ties <= s.equal;
}

#endif
