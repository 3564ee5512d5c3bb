// Completes a target's description from what its code declares.
#ifndef NF_COMPLETE_H
#define NF_COMPLETE_H

#include "harness/target/description.h"

// The target's language, device and entry must be set. NF_EXIT_CANNOT_TEST means that the user's
// options leave nothing to test.
bool nf_target_complete(nf_target_desc *target, const nf_target *declared, nf_error *error);
void nf_target_set_entry(nf_target_desc *target, const char *module, nf_entry_kind kind,
                         const char *entry);

// Beside the public flags, Python declares this one.
enum { NF_USES_TORCH = 1 << 8, NF_NEEDS_DEVICE = 1 << 9 };

#endif
