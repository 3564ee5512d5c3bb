// The comparisons of floats in the source of a module for the PTX runner.
#ifndef NF_COMPARISONS_H
#define NF_COMPARISONS_H

#include "harness/base/json.h"
#include "harness/execute/protocol.h"

// Puts their outcomes since the last time in the reply.
void nf_comparisons_collect(nf_reply *reply);
// {"file", "line", "column"} for each, in the same order.
json_t *nf_comparisons_list(void);

#endif
