// The kernels and functions that a file defines, read from its text alone.
#ifndef NF_KERNELS_H
#define NF_KERNELS_H

#include "harness/base/text.h"

typedef struct {
  char *name; // with its namespaces
  char *signature;
  int line;
  nf_words template_parameters, parameters; // as declared
  nf_words addresses; // in Triton, the names with which its loads and stores begin
} nf_kernel;

typedef struct {
  nf_kernel *items;
  int count;
} nf_kernels;

nf_kernels nf_find_kernels(const char *text, bool is_opencl);
nf_kernels nf_find_triton_kernels(const char *python);
// Any function with this name, which is without its namespaces.
nf_kernels nf_find_functions(const char *text, const char *name);
void nf_kernels_free(nf_kernels *kernels);

#endif
