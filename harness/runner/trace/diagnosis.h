// Says where a traced call went wrong, or else nothing.
#ifndef NF_DIAGNOSIS_H
#define NF_DIAGNOSIS_H

#include "harness/base/json.h"
#include "harness/runner/runtime/device.h"
#include "harness/runner/trace/query.h"

// Each gives {"file", "line", "callers", "what", "sort"}, perhaps with "about", "idiom", "other"
// and "path"; or NULL.

// `winner` is the element's value before the call.
json_t *nf_diagnosis_of_result(const nf_trace_query *q, const nf_spec *spec, const void *frame,
                               nf_bits winner);
// For the fault that has just stopped the runner.
json_t *nf_diagnosis_of_fault(const char *reason);
json_t *nf_diagnosis_of_race(const nf_race *race);

#endif
