// The winner's way through threads, warps and blocks.
#ifndef NF_PATH_H
#define NF_PATH_H

#include "harness/runner/trace/explanation.h"

// Its steps up to the explanation's own, and then those of what became the output: docs/explain.md.
json_t *nf_path_to_json(const nf_taint *c, const nf_explanation *explanation);

#endif
