// Asks the solver outright whether an output can be wrong: for any input, or for one that is the
// same everywhere but in a few places.
#ifndef NF_PROOF_QUERY_H
#define NF_PROOF_QUERY_H

#include "harness/search/proof/problem.h"
#include "harness/search/proof/solver.h"

// An output, or with `is_danger`, one of the result's dangers. Of a ranking, it is a slice's first
// output, and stands for them all.
typedef struct {
  int64_t number;
  bool is_danger;
} nf_goal;

enum { NF_MOST_FREE = 8 };
typedef struct {
  int count;
  int64_t elements[NF_MOST_FREE];
} nf_places;

// The predicate that says whether the contract allows an output, or 0 if that cannot be put.
nf_expr nf_is_right(nf_problem *p, int64_t output);

// These two write the input that they find to the problem's `work`.
// `proved` remembers the goals that hold, so that others of the same form need no solver.
nf_answer nf_ask_whole(nf_problem *p, nf_goal goal, nf_table *proved, int conflicts);
nf_answer nf_ask_sparse(nf_problem *p, nf_goal goal, const nf_places *places, nf_bits fill,
                        int conflicts);

#endif
