// The command that runs a target's worker: Python, a sanitizer, both or neither.
#ifndef NF_LAUNCHER_H
#define NF_LAUNCHER_H

#include "harness/target/description.h"

// Sets the worker's `launcher` for the target's device. `sanitizes` also adds compiler flags.
bool nf_choose_launcher(nf_target_desc *target, bool sanitizes, nf_error *error);

#endif
