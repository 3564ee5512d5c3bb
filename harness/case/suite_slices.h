// The slices of the conformance suite: a plain background, with one or two values in set places.
// Any change to what they hold needs a new version of the suite.
#ifndef NF_SUITE_SLICES_H
#define NF_SUITE_SLICES_H

#include "harness/case/slice_rule.h"

// A background, a value that goes to each position, and one that goes some way after it.
typedef struct {
  nf_bits background, planted, partner;
  bool has_partner;
} nf_suite_slice;

typedef enum {
  NF_AT_EDGES,       // every position of a short slice, and the edges of a long one
  NF_AT_FEWER_EDGES, // the same, where less is short
  NF_BACK_BY_HALVES, // from the end, a position to two slices
  NF_BACK_BY_SEVENS,
  NF_AT_EVERY_POSITION,
  NF_AT_EVERY_PAIR,
  NF_OF_EVERY_VALUE, // no suite slice: two elements, which count the slices
} nf_placing;

enum { NF_SUITE_SLICE_COUNT = 4, NF_SHORT_SLICE = 1100, NF_SHORTER_SLICE = 33 };

typedef struct {
  nf_suite_slice suite_slices[NF_SUITE_SLICE_COUNT]; // slices take them in turn
  nf_placing placing;
  int64_t turn;         // of slice 0
  int64_t first, count; // the slice to begin with; and after how many they begin again
} nf_suite_slices;

// How many slices it takes to fill every place, where the places do not go back from the end.
int64_t nf_place_count(nf_placing placing, int64_t length);

// What one slice holds. The two places differ; the partner's is -1 if there is none.
typedef struct {
  nf_bits background, planted, partner;
  int64_t planted_at, partner_at;
} nf_planted_values;

// These are for slice `row`, counted from the first.
nf_planted_values nf_suite_slice_values(const nf_suite_slices *suite_slices,
                                        const nf_slice_type *slice_type, int64_t row);
void nf_suite_slice_rule(const nf_suite_slices *suite_slices, const nf_slice_type *slice_type,
                         int64_t row, nf_slice_rule *slice_rule);

#endif
