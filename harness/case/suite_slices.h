// The slices of the conformance suite: a plain background, with one or two values in set places.
// Any change to what they hold needs a new version of the suite.
#ifndef NF_SUITE_SLICES_H
#define NF_SUITE_SLICES_H

#include "harness/case/slice_rule.h"

// The background, a planted value whose position varies, and a partner that lies some way after it.
typedef struct {
  nf_bits background, planted, partner;
  bool has_partner;
} nf_suite_slice;

typedef enum {
  NF_AT_EDGES,       // every position of a short slice, and the edges of a long one
  NF_AT_FEWER_EDGES, // the same, but only up to NF_SHORTER_SLICE counts as short
  NF_BACK_BY_HALVES, // back from the end, by one position every two slices
  NF_BACK_BY_SEVENS,
  NF_AT_EVERY_POSITION,
  NF_AT_EVERY_PAIR,
  NF_OF_EVERY_VALUE, // slices of two elements, which enumerate all pairs of bit patterns
} nf_placing;

enum { NF_SUITE_SLICE_COUNT = 4, NF_SHORT_SLICE = 1100, NF_SHORTER_SLICE = 33 };

typedef struct {
  nf_suite_slice suite_slices[NF_SUITE_SLICE_COUNT]; // slices take them in turn
  nf_placing placing;
  int64_t turn;         // where slice 0 starts in that cycle
  int64_t first, count; // the first slice to generate; and the period of the slices
} nf_suite_slices;

// How many slices it takes to cover every position. Not for the NF_BACK_BY_* placings.
int64_t nf_place_count(nf_placing placing, int64_t length);

// What one slice holds. The two positions differ; the partner's is -1 if there is none.
typedef struct {
  nf_bits background, planted, partner;
  int64_t planted_at, partner_at;
} nf_planted_values;

// These describe slice `row`, counted from `first`.
nf_planted_values nf_suite_slice_values(const nf_suite_slices *suite_slices,
                                        const nf_slice_type *type, int64_t row);
void nf_suite_slice_rule(const nf_suite_slices *suite_slices, const nf_slice_type *type,
                         int64_t row, nf_slice_rule *rule);

#endif
