// The path of the element that should be returned, through threads, warps and blocks.
#ifndef NF_PATH_H
#define NF_PATH_H

#include "harness/runner/trace/explanation.h"

// Lists its steps up to the fault, and then those of the value that was returned.
json_t *nf_path_to_json(const nf_taint *t, const nf_explanation *explanation);

#endif
