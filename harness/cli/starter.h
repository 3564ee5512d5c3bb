// The settings of a new target in a project file, as far as a kernel's parameters tell them.
#ifndef NF_STARTER_H
#define NF_STARTER_H

#include "harness/target/kernels.h"

// Writes lines of YAML, indented by 4, with TODO for what only the user knows.
void nf_put_starter(FILE *out, const nf_kernel *kernel, bool is_triton);

#endif
