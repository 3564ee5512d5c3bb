// nanfuzz fuzz FOLDER: fuzzes each solution of a folder in KernelBench's convention.
#ifndef NF_SOLUTIONS_H
#define NF_SOLUTIONS_H

#include "harness/cli/invocation.h"

bool nf_names_solutions(const nf_options *options);
// Prints all of its own output, unless it sets the run's error.
nf_exit nf_fuzz_solutions(nf_invocation *run);

#endif
