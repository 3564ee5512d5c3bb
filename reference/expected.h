// The scalar reference: what a contract expects of one slice.
#ifndef NF_EXPECTED_H
#define NF_EXPECTED_H

#include "reference/slice.h"

// The part of the contract that decides a slice.
typedef enum {
  NF_BY_EXTREME,       // the best number
  NF_BY_NAN,           // a NaN, which propagates
  NF_BY_FIRST_OPERAND, // element 0 of an unordered pair
  NF_BY_INITIAL,       // the initial value, which no element beats
  NF_BY_ALL_NAN,       // the contract's all-NaN result
  NF_BY_EMPTY,         // the contract's empty result
  NF_BY_SILENCE,       // nothing is promised: only hazards apply
  NF_BY_SIGNALLING,    // an unspecified signalling NaN: any element may come out
  NF_BY_NOTHING,       // other input that the contract does not cover
} nf_decider;

typedef struct {
  nf_decider by;
  // One allowed result. The verdict knows the others.
  bool has_value, has_index;
  nf_bits value;
  int64_t index; // with the index base
  // The rank that a winner must reach, and the first and last number sure to reach it (or -1).
  int64_t bar, first, last;
  int64_t first_nan, last_nan; // or -1
  bool has_signalling;
} nf_expected;

nf_expected nf_reduce(const nf_slice *s);
// The same in steps, for a slice that grows: take in ascending ranges, and finish at any time.
#define NF_NOTHING_TAKEN                                                                           \
  ((nf_expected){.bar = INT64_MIN, .first = -1, .last = -1, .first_nan = -1, .last_nan = -1})
void nf_reduce_step(const nf_slice *s, nf_expected *e, int64_t from, int64_t to);
nf_expected nf_reduce_finish(const nf_slice *s, nf_expected e);

// Numbers as integers, higher for the better one under the op. Where subnormals may flush, each
// may be read as itself or as zero, so it has a worst and a best rank.
int64_t nf_worst_rank(const nf_slice *s, nf_bits x);
int64_t nf_best_rank(const nf_slice *s, nf_bits x);

// False for NF_CONSTANT_NONE. A number beyond the dtype's range becomes its end.
bool nf_constant_bits(const nf_slice *s, nf_constant constant, nf_bits *x);

#endif
