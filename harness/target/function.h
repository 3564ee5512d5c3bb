// The target that a function is, or a file with a call.
#ifndef NF_FUNCTION_H
#define NF_FUNCTION_H

#include "harness/target/catalog.h"

// Says that `what` needs an --op, and lists them.
bool nf_lacks_op(const char *what, nf_error *error);
// Replaces the ops that were asked for with those that it is judged as: each, less the outputs that
// it lacks.
bool nf_choose_ops(nf_target_desc *target, nf_error *error);
// Sets the limits that follow from its outputs and its index type.
void nf_declare_function(nf_target_desc *target, nf_target *declared);
// Compiles it into `module`, unless that is the user's library, and adds it.
bool nf_add_function(nf_catalog *catalog, const nf_target_desc *target, const char *module,
                     nf_error *error);

#endif
