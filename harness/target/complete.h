// Completes a description from what its code declares.
#ifndef NF_COMPLETE_H
#define NF_COMPLETE_H

#include "harness/target/description.h"

// The target must have its language, its device and its entry. A failure with status 3 means that
// what was asked for leaves nothing to test.
bool nf_target_complete(nf_target_desc *target, const nf_target *declared, nf_error *error);
void nf_target_set_entry(nf_target_desc *target, const char *module, nf_entry_kind kind,
                         const char *entry);

#endif
