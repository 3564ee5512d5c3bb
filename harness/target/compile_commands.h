// How a project builds a file, from its compile_commands.json.
#ifndef NF_COMPILE_COMMANDS_H
#define NF_COMPILE_COMMANDS_H

#include "harness/target/description.h"

// In the working folder or in build/; NULL if there is none.
const char *nf_find_compile_commands(void);

typedef struct {
  nf_words words; // the compiler, and then its flags
  char *label;    // names the entry
} nf_recorded_build;

typedef struct {
  nf_recorded_build *items;
  int count;
} nf_recorded_builds;

// The file's entries that differ in what they build; for a header, the nearest source file's first.
bool nf_read_recorded_builds(nf_recorded_builds *builds, const char *database,
                             const nf_target_desc *target, nf_error *error);
void nf_recorded_builds_free(nf_recorded_builds *builds);

#endif
