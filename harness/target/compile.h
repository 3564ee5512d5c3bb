// Compiles a user's source into a module that a worker can load.
#ifndef NF_COMPILE_H
#define NF_COMPILE_H

#include "harness/target/source.h"

// Sets `on_ptx` for CUDA source that has no GPU.
bool nf_choose_runner(nf_source *source, nf_runner asked, nf_error *error);
// Adds the compiler and its usual options, for the source's language and device.
void nf_add_compiler(nf_words *command, const nf_source *source);
// The same, but for the CPU runner where that is the device. `runner` is its folder.
void nf_add_builder(nf_words *command, const nf_source *source, const char *runner);

bool nf_compile_plugin(const nf_source *source, const char *module, nf_error *error);
// Compiles `file` as if it were the source, or takes the module from the cache.
bool nf_compile(const nf_source *source, const char *file, const nf_words *options,
                const char *module, nf_error *error);

#endif
