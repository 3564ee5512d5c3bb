// Finds a target's file, its language and its flags.
#ifndef NF_SOURCE_H
#define NF_SOURCE_H

#include "harness/target/description.h"

// With a call, the file may be a header. Paths in the flags become absolute, since repros are built
// elsewhere.
bool nf_source_open(nf_target_desc *target, nf_error *error);
bool nf_is_header(const char *path);
// Adds flags whose relative paths start from the folder `base`.
bool nf_adopt_flags(nf_words *to, const nf_words *from, const char *base, nf_error *error);

#endif
