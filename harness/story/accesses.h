// Stories about memory: what was not read, what was not written, and what should not have been.
#ifndef NF_ACCESSES_H
#define NF_ACCESSES_H

#include "harness/story/tale.h"

// The load that passed the winner by: in the whole call, or on the way to the output.
bool nf_find_skipping_load(const nf_clues *c, bool is_for_output, nf_tale *tale);
// The store that put the winner in another output.
bool nf_find_misdelivery(const nf_clues *c, nf_tale *tale);
bool nf_find_missing_store(const nf_clues *c, nf_tale *tale);
bool nf_find_stray_store(const nf_clues *c, nf_tale *tale);

#endif
