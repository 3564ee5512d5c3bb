// Turns the description of a target into targets that can be run.
#ifndef NF_RESOLVE_H
#define NF_RESOLVE_H

#include "harness/target/catalog.h"

// Adds each target that `asked` selects, as `unavailable` if it cannot be tested. False for bad
// input.
bool nf_resolve(nf_catalog *catalog, const nf_target_desc *asked, nf_error *error);
// The same, for a TARGET of the command line with the options in `asked`.
bool nf_resolve_operand(nf_catalog *catalog, const char *operand, const nf_target_desc *asked,
                        nf_error *error);
// Adds every bundled family, without compiling any.
bool nf_resolve_bundled(nf_catalog *catalog, const nf_target_desc *asked, nf_error *error);

#endif
