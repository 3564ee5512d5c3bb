// Compiles a target's source into a module that a worker can load.
#ifndef NF_COMPILE_H
#define NF_COMPILE_H

#include "harness/target/description.h"

// Adds the compiler and its usual options, for the target's language and device.
void nf_add_compiler(nf_words *command, const nf_target_desc *target);
// The same, but CUDA on the CPU gets the CPU runner's build script, from the folder `runner`.
void nf_add_builder(nf_words *command, const nf_target_desc *target, const char *runner);

// Makes the module that the target's setup names, or takes it from the cache. `inputs` are the
// files to compile, and any options beyond the target's flags.
bool nf_compile(const nf_target_desc *target, const nf_words *inputs, nf_error *error);
// The same, but only from the cache.
bool nf_compile_is_cached(const nf_target_desc *target, const nf_words *inputs);

#endif
