// Shrinks a failing case until no step helps, with its verdict kept.
#ifndef NF_MINIMIZE_H
#define NF_MINIMIZE_H

#include "harness/search/witness.h"

// These return false if the target can no longer be tested. The witness stays a valid failing case.

// `is_thorough` adds the slow search of every length.
bool nf_minimize(const nf_shrink_budget *budget, nf_witness *witness, nf_keeping keeping,
                 bool is_thorough);
// Fills in the fields from `boundary` to `never_passes`, for a witness that is minimal.
bool nf_characterize(const nf_shrink_budget *budget, nf_witness *witness);

// The minimizer takes large steps, and may end on another fault than it began with. This shortens
// the failing slice of `original` by steps that keep its values, to see if it still fails near
// `length`. If it does, or cannot be tried, *is_apart is false. Otherwise `original` becomes the
// shortest failure that was reached, which is minimal unless the time ran out.
bool nf_approach(const nf_shrink_budget *budget, nf_witness *original, int64_t length,
                 bool *is_apart);

#endif
