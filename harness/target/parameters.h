// The parameters of a function in C, C++, CUDA or OpenCL, as far as its text tells.
#ifndef NF_PARAMETERS_H
#define NF_PARAMETERS_H

#include "harness/target/description.h"
#include "harness/target/kernels.h"

typedef struct {
  char name[64];
  int type; // an nf_dtype; NF_TYPE_T for a template's; or -1 if it is none that is known
  bool is_pointer, is_const, is_bool;
} nf_parameter;

nf_parameter nf_read_parameter(const char *declaration, const nf_kernel *function);

// What a FILE:FUNCTION is given for a signature, in order: `name` is the signature's, and the rest
// is as the function declares it. Parameters that all have the signature's names may come in any
// order. Otherwise they are the inputs, then the sizes, and then the outputs.
typedef struct {
  int count;
  nf_parameter items[NF_MOST_TENSORS + NF_MOST_SCALARS];
} nf_parameters;

void nf_match_parameters(const nf_target_desc *target, const nf_signature *s, nf_parameters *all);

#endif
