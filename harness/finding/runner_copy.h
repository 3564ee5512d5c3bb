// Builds a target that runs on a GPU for the CPU runner too, where it can be traced.
#ifndef NF_RUNNER_COPY_H
#define NF_RUNNER_COPY_H

#include "harness/target/catalog.h"

// False if the target has no source, or does not build for the CPU runner.
bool nf_runner_copy_of(const nf_target_desc *target, nf_catalog *catalog, nf_setup *setup);

#endif
