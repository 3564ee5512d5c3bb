// Judges arithmetic with no tolerance from the user. The reference is run again on inputs that are
// nudged as rounding would nudge them, which shows how far each output may move.
// docs/arithmetic.md has the rules.
#ifndef NF_ROUNDING_H
#define NF_ROUNDING_H

#include "reference/tolerance.h"

// Takes one of the target's results, in row-major order.
void nf_rounding_take(nf_rounding *r, int tensor, const void *elements);
// Whether an output is the exact result, to within a few roundings of itself.
bool nf_is_plainly_right(const nf_rounding *r, int tensor, int64_t at, nf_bits got);
// Judges the results that were taken. Calls `fail` for the first of each kind in each tensor.
void nf_rounding_judge(nf_rounding *r);

#endif
