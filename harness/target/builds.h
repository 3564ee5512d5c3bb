// A file may be built in several ways: by several entries of compile_commands.json, and for several
// architectures. Each is other code, so each is a target of its own, told apart by its device's
// name.
#ifndef NF_BUILDS_H
#define NF_BUILDS_H

#include "harness/target/catalog.h"

typedef bool nf_build_adder(nf_catalog *catalog, nf_target_desc *target, nf_error *error);

// Each calls `add` on a copy of the target for each build; or on the target, if it has one build.
bool nf_add_recorded_builds(nf_catalog *catalog, nf_target_desc *target, nf_build_adder *add,
                            nf_error *error);
// On a GPU, the driver picks the architecture. The CPU runner takes each that it models.
bool nf_add_architectures(nf_catalog *catalog, nf_target_desc *target, nf_build_adder *add,
                          nf_error *error);

#endif
