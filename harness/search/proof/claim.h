// What a contract allows, as predicates. It is the twin of reference/verdict.c, hazards included.
#ifndef NF_PROOF_CLAIM_H
#define NF_PROOF_CLAIM_H

#include "harness/runner/symbolic/expr.h"
#include "reference/sets.h"

// Where subnormals may flush, it is enough to be right with all of them kept, or all flushed.
typedef enum { NF_AS_CONTRACT, NF_ALL_KEPT, NF_ALL_FLUSHED } nf_subnormal_view;

typedef struct {
  nf_exprs *g;
  nf_slice slice; // it has no elements
  nf_dtype dtype;
  bool of_magnitudes;
  nf_subnormal_view subnormals;
  bool prefers_last; // which is the winner, where any of several may be chosen
} nf_claim;

// Members with one value, from one position to another. A position has 64 bits.
typedef struct {
  nf_expr x, first, last;
} nf_member_run;

// The member that wins, and what else there is to know of the others.
typedef struct {
  nf_expr x, position;
  nf_expr has_nan;
  nf_expr has_twin; // one that ties with it has the other sign
} nf_winner;

typedef struct {
  nf_expr value, index;                 // as they are returned; the index is extended to 64 bits
  nf_expr position, is_member, element; // of what the index points to
} nf_returned;

// Whether the contract says anything of a slice with this element.
nf_expr nf_covers(const nf_claim *c, nf_expr x);
// For members in the order of their positions, of which there is at least one.
nf_winner nf_winner_among(const nf_claim *c, const nf_member_run *runs, int count);
// What holds of the winner, and of each member, if the slice is covered and is longer than 2.
nf_expr nf_can_win(const nf_claim *c, const nf_winner *w);
nf_expr nf_yields_to(const nf_claim *c, const nf_winner *w, nf_expr x, nf_expr position);
// A winner that is any bits, made of the named variables. Its position has so many bits.
nf_winner nf_any_winner(const nf_claim *c, int position_bits);

// With no runs, this is true only where the winner alone shows that the result is allowed.
nf_expr nf_allows(const nf_claim *c, const nf_winner *w, const nf_member_run *runs, int count,
                  const nf_returned *got);
// For the result of a clamp. Its slice is a pair.
nf_expr nf_allows_clamped(const nf_claim *c, nf_expr x, nf_expr lo, nf_expr hi, nf_expr value);
// For a sort or a part of one, of the slice `x`, as reference/order judges it.
nf_expr nf_allows_ranking(const nf_claim *c, const nf_ranking *ranking, const nf_expr *x,
                          const nf_returned *got, int count);

// The twins of nf_stands_for, and of comparing two numbers' ranks.
nf_expr nf_is_stand_in(const nf_claim *c, nf_expr value, nf_expr element);
nf_expr nf_ranks_below(const nf_claim *c, nf_expr a, nf_expr b);
nf_expr nf_is_signalling_as(nf_exprs *g, nf_dtype type, nf_expr x);

#endif
