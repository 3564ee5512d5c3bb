// Shrinks a failing case until no step helps, with its verdict kept.
#ifndef NF_MINIMIZE_H
#define NF_MINIMIZE_H

#include "harness/search/witness.h"

// Each of these is false if the target can no longer be tested; the witness still fails as it says.

// `is_thorough` adds the slow search of every length.
bool nf_minimize(const nf_effort *effort, nf_witness *witness, nf_keeping keeping,
                 bool is_thorough);
// Fills in the boundary, the plain form and the rest, for a witness that is minimal.
bool nf_characterize(const nf_effort *effort, nf_witness *witness);

// A minimizer jumps, and may land on another fault than the one that it set out from. This shortens
// the failing slice of `original` by steps that keep what it holds, to see if it comes near
// `length`. If it does, or cannot be tried, *is_apart is false. Otherwise the witness is as far as
// it got, and is minimal unless the time ran out.
bool nf_approach(const nf_effort *effort, nf_witness *original, int64_t length, bool *is_apart);

#endif
