// What a failing output may be, where it is the best of a set.
#ifndef NF_REPRO_ALLOWED_H
#define NF_REPRO_ALLOWED_H

#include "harness/finding/finding.h"

typedef struct {
  const char *both, *either; // "&&" and "||"
} nf_operators;

// An expression in `got` and `got_index`, true for the results that are allowed. The caller frees
// it.
char *nf_allowed_expression(const nf_finding *finding, nf_operators operators);

#endif
