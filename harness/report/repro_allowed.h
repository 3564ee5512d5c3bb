// The results that a repro accepts, for an op whose output is the best of a set of elements.
#ifndef NF_REPRO_ALLOWED_H
#define NF_REPRO_ALLOWED_H

#include "harness/finding/finding.h"

typedef struct {
  const char *both, *either; // "&&" and "||"
} nf_operators;

// An expression in `got` and `got_index` that is true for those results. The caller frees it.
char *nf_allowed_expression(const nf_finding *finding, nf_operators operators);
// The same for arithmetic: that `got` is in the failure's range.
char *nf_range_expression(const nf_failure *failure, nf_operators operators);

#endif
