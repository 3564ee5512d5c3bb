// Finds a target's file, its language and its flags.
#ifndef NF_SOURCE_H
#define NF_SOURCE_H

#include "harness/target/description.h"

// Sets the path and the language. Paths in the flags become absolute, as repros build elsewhere.
bool nf_source_open(nf_target_desc *target, nf_error *error);
bool nf_is_header(const char *path);
// Appends `from` to `to`, making each relative path absolute from the folder `base`.
bool nf_adopt_flags(nf_words *to, const nf_words *from, const char *base, nf_error *error);
// Takes -x, which names the language as it does for a compiler, and adds the other flags to `rest`.
bool nf_take_language(nf_target_desc *target, const nf_words *flags, nf_words *rest,
                      nf_error *error);

#endif
