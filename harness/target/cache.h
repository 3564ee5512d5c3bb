// Modules that were built before. One is used again while its command, its compilers and every file
// that they read are the same.
#ifndef NF_CACHE_H
#define NF_CACHE_H

#include "harness/base/process.h"
#include "harness/target/source.h"

typedef struct {
  const nf_words *command;
  const nf_source *source;
  const char *file, *module; // that the command compiles, and writes in a temporary folder
} nf_build;

// As nf_run. A cache that cannot be read or written only costs time.
bool nf_run_cached(const nf_build *build, nf_finished *finished, nf_error *error);

#endif
