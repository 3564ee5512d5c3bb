// Makes a call of NumPy's arrays, which say nothing of an op. Each array has an argument's name.
#ifndef NF_ARRAY_CALLS_H
#define NF_ARRAY_CALLS_H

#include "harness/case/limits.h"
#include "harness/cli/archive.h"

// The limits give any signature, the dtype of nameless bytes, and the sizes that no array shows.
// `axes` may be NULL, for the last.
bool nf_call_of_arrays(const nf_archive *arrays, nf_op op, const nf_limits *limits,
                       const char *axes, nf_input *input, nf_error *error);
// The dtype that T most likely stands for, where the op may not be known yet. 0 if none does.
nf_mask nf_dtype_of_arrays(const nf_archive *arrays, const nf_limits *limits);

#endif
