// Where the compilers are.
#ifndef NF_TOOLKIT_H
#define NF_TOOLKIT_H

#include "harness/base/error.h"

// Fails with the command that installs it.
bool nf_require_nvcc(nf_error *error);
// The caller frees each of these. NULL if there is no nvcc.
char *nf_find_nvcc(void);
// The folder above nvcc's.
char *nf_toolkit_folder(void);
// clang where there is one: its coverage is cheaper, and keeps ternaries as branches.
const char *nf_cpu_compiler(bool is_c);

#endif
