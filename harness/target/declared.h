// What a plug-in declares about one of its targets. C and Python both give it as an nf_target.
#ifndef NF_DECLARED_H
#define NF_DECLARED_H

#include "harness/base/json.h"
#include "harness/case/limits.h"

// If it declares no ops or no dtypes, that mask is 0.
bool nf_declared_limits(const nf_target *declared, nf_limits *limits, nf_error *error);

// Narrows the ops, dtypes, sizes and parameters to those asked for, and copies any `max_bytes`. On
// both sides, zero means no limit. NF_EXIT_CANNOT_TEST means that no op or no dtype is left.
bool nf_limits_narrow(nf_limits *limits, const nf_limits *asked, nf_error *error);

// As a worker sends it: an object with nf_target's fields.
json_t *nf_declared_to_json(const nf_target *t);
// The result's strings point into `object`.
nf_target nf_declared_from_json(const json_t *object);

#endif
