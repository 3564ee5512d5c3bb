// A run's results as JUnit XML: a suite for each target.
#ifndef NF_JUNIT_H
#define NF_JUNIT_H

#include "harness/base/json.h"

// `result` is what --json prints. A target with no `tests` gets one for each finding, or one that
// passes. `texts` has {"text", "fails"} for each finding's id. The caller frees the result.
char *nf_junit(const json_t *result, const json_t *tests, const json_t *texts);

#endif
