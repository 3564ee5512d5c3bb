// A run's findings as SARIF 2.1.0, which sites such as GitHub show on their source lines.
#ifndef NF_SARIF_H
#define NF_SARIF_H

#include "harness/base/json.h"

// `result` is what --json prints. `texts` has, for each finding's id, its "text", whether it
// "fails", and the "file" of its target, if it has one. The caller frees the result.
char *nf_sarif(const json_t *result, const json_t *texts);

#endif
