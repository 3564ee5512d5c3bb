// Takes a source file's compiler flags from its project's compile_commands.json.
#ifndef NF_COMPILE_COMMANDS_H
#define NF_COMPILE_COMMANDS_H

#include "harness/base/text.h"

// The compile_commands.json of the working folder or of its build/, or NULL.
const char *nf_find_compile_commands(void);
// Adds those of the file's flags that decide what its code means; nothing if it has no entry. A
// header takes those of the nearest source file, which is a .cu file if `is_cuda`.
bool nf_add_recorded_flags(nf_words *flags, const char *database, const char *file, bool is_cuda,
                           nf_error *error);

#endif
