// Targets that are a plain function (FILE:FUNCTION), or a file with a --call.
#ifndef NF_FUNCTION_H
#define NF_FUNCTION_H

#include "harness/target/catalog.h"

// Fails with the message `what`, followed by the names of all ops.
bool nf_lacks_op(const char *what, nf_error *error);
// Adjusts the ops that were asked for to the outputs that the target has: a call that never
// mentions `index` is judged as max, not maxloc.
bool nf_choose_ops(nf_target_desc *target, nf_error *error);
// Sets the limits that follow from the target's outputs and index type.
void nf_declare_function(nf_target_desc *target, nf_target *declared);
// Compiles the target into `module`, unless that is the user's own library, and adds it.
bool nf_add_function(nf_catalog *catalog, const nf_target_desc *target, const char *module,
                     nf_error *error);

#endif
