// What code declares of itself. Plug-ins in C and in Python both do so as an nf_target.
#ifndef NF_DECLARED_H
#define NF_DECLARED_H

#include "harness/base/json.h"
#include "harness/case/limits.h"

// Where it declares no ops or no dtypes, those are 0.
bool nf_declared_limits(const nf_target *declared, nf_limits *limits, nf_error *error);

// Narrows the ops, dtypes, sizes and parameters to those asked for, and takes over `max_bytes`. In
// either, zero stands for any. A failure with status 3 means that no op or no dtype is left.
bool nf_limits_narrow(nf_limits *limits, const nf_limits *asked, nf_error *error);

// As a worker sends it: an object with nf_target's fields.
json_t *nf_declared_to_json(const nf_target *declared);
// The strings stay the object's.
nf_target nf_declared_from_json(const json_t *object);

#endif
