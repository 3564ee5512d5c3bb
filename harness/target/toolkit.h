// Where the compilers are.
#ifndef NF_TOOLKIT_H
#define NF_TOOLKIT_H

#include <stdbool.h>

// The caller frees each of these. NULL if there is no nvcc.
char *nf_find_nvcc(void);
// The folder above nvcc's.
char *nf_toolkit_folder(void);
// clang where there is one: its coverage is cheaper, and keeps ternaries as branches.
const char *nf_cpu_compiler(bool is_c);

#endif
