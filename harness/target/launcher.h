// The command that runs a target's worker: Python, a sanitizer, both or neither.
#ifndef NF_LAUNCHER_H
#define NF_LAUNCHER_H

#include "harness/target/compile.h"

// Sets the source's `launcher`. `sanitizes` also adds to its flags.
bool nf_choose_launcher(nf_source *source, bool sanitizes, bool on_gpu, nf_error *error);

#endif
