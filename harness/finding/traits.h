// What a case is like, in the few terms that findings are compared by.
#ifndef NF_TRAITS_H
#define NF_TRAITS_H

#include "harness/case/case.h"

typedef struct {
  nf_op op;
  nf_dtype dtype;
  int64_t length, rows;
  unsigned classes; // NF_HOLDS_*
  unsigned layout;  // NF_TAKES_*, but for those about axes
  bool has_history;
} nf_traits;

nf_traits nf_traits_of(const nf_case *c);
static inline bool nf_same_family(const nf_traits *a, const nf_traits *b) {
  return nf_family_of(a->op) == nf_family_of(b->op);
}
// Whether both have the same family of ops, special values, layout and need for earlier calls.
bool nf_same_preconditions(const nf_traits *a, const nf_traits *b);
// For arithmetic, whose smallest cases vary more: whether `a` has all the special values of `b`,
// and about its size.
bool nf_needs_all_of(const nf_traits *a, const nf_traits *b);

#endif
