// Coverage of the float comparisons in a target's source, when it runs on the CPU runner.
#ifndef NF_COMPARISONS_H
#define NF_COMPARISONS_H

#include "harness/base/json.h"
#include "harness/execute/protocol.h"

// Puts in the reply the outcomes that each comparison has had since the last collection.
void nf_comparisons_collect(nf_reply *reply);
// {"file", "line", "column"} for each comparison, in the same order as in a reply.
json_t *nf_comparisons_list(void);

#endif
