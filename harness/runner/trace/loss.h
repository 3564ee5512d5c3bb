// Each nf_find_* looks for the step that lost the winner, the element that should be returned.
#ifndef NF_LOSS_H
#define NF_LOSS_H

#include "harness/runner/trace/explanation.h"

// The last step at which the winner could still have reached the output.
bool nf_find_loss(const nf_taint *t, nf_explanation *explanation);
// For a winner that the output does not depend on: the last use of it in the whole call.
bool nf_find_last_use(const nf_taint *t, nf_explanation *explanation);
// The first comparison that feeds the output, if it is with a constant that no element then beat.
bool nf_find_early_loss(const nf_taint *t, nf_explanation *explanation);
// The step that changed the winner's value, on its way to `node`.
bool nf_find_change(const nf_taint *t, u32 node, nf_explanation *explanation);
// The load that a value came from, if it read something that has no part in this output.
bool nf_find_intruder(const nf_taint *t, nf_byte value, nf_explanation *explanation);

// The other operand of a comparison or a choice that has the winner for one operand. There is none
// for a test of the winner alone.
nf_byte nf_rival(const nf_taint *t, u32 node);
// The value that `at` was chosen over. Sets `node` to the choice, or to a branch's comparison.
nf_byte nf_beaten_at(const nf_taint *t, nf_byte at, u32 *node);

#endif
