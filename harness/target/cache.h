// Modules that were built before. One is used again while its command, its compilers and every file
// that they read are the same.
#ifndef NF_CACHE_H
#define NF_CACHE_H

#include "harness/base/process.h"
#include "harness/target/description.h"

typedef struct {
  const nf_words *command;
  const nf_target_desc *target;
  const char *module; // the file that the command writes, in a temporary folder
} nf_build;

// Writes the module, if the cache has it.
bool nf_take_from_cache(const nf_build *build);
// As nf_run, unless the cache has the module. A cache that cannot be used only costs time.
bool nf_run_cached(const nf_build *build, nf_finished *finished, nf_error *error);

#endif
