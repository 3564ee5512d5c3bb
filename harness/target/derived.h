// Signatures that follow from a target's own.
#ifndef NF_DERIVED_H
#define NF_DERIVED_H

#include "harness/target/description.h"

// Adds an input `grad_NAME` for each float output, and an output `grad_NAME` for each float input;
// unless the signature has such outputs already.
bool nf_add_gradients(nf_signature *signature, nf_error *error);

// Gives a --reference, --prepare or --check its signature, from the target's in its limits. It has
// the same tensors in the same order, in the types that its code takes.
void nf_derive_helper(nf_target_desc *helper);

#endif
