// A GPU's target as it is on the PTX runner.
#ifndef NF_RUNNER_COPY_H
#define NF_RUNNER_COPY_H

#include "harness/target/catalog.h"

// False where it has no source, or that cannot be built for the runner.
bool nf_runner_copy_of(const nf_target_desc *target, nf_catalog *catalog, nf_setup *setup);

#endif
