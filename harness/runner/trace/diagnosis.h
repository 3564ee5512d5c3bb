// Finds the source line at which a traced call went wrong.
#ifndef NF_DIAGNOSIS_H
#define NF_DIAGNOSIS_H

#include "harness/base/json.h"
#include "harness/runner/runtime/device.h"
#include "harness/runner/trace/query.h"

// Each gives {"file", "line", "callers", "what", "sort"}, perhaps with "about", "idiom", "other"
// and "path"; or NULL.

// `winner` is the value, before the call, of the element that should have been returned.
json_t *nf_diagnosis_of_result(const nf_trace_query *q, const nf_spec *spec, const void *frame,
                               nf_bits winner);
// For the fault that has just stopped the runner.
json_t *nf_diagnosis_of_fault(const char *reason);
json_t *nf_diagnosis_of_notice(const nf_notice *notice);

#endif
