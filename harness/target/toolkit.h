// Where the compilers are.
#ifndef NF_TOOLKIT_H
#define NF_TOOLKIT_H

#include "harness/base/error.h"

// If there is no nvcc, fails with the command that installs it.
bool nf_require_nvcc(nf_error *error);
// NULL if there is no nvcc. The caller frees the path.
char *nf_find_nvcc(void);
// The CUDA Toolkit's root, above nvcc's bin folder. The caller frees the path.
char *nf_toolkit_folder(void);
// clang where there is one: its coverage is cheaper, and keeps ternaries as branches.
const char *nf_cpu_compiler(bool is_c);

#endif
