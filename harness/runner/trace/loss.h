// The step at which the winner lost to another value. Each is false if it finds none.
#ifndef NF_LOSS_H
#define NF_LOSS_H

#include "harness/runner/trace/explanation.h"

// The last at which the winner could still have reached the output.
bool nf_find_loss(const nf_taint *c, nf_explanation *explanation);
// For a winner that the output does not depend on: the last use of it in the whole call.
bool nf_find_last_use(const nf_taint *c, nf_explanation *explanation);
// The first comparison behind the output, if it is with a constant that no element then beat.
bool nf_find_early_loss(const nf_taint *c, nf_explanation *explanation);
// The step that made another value of it, on its way to `node`.
bool nf_find_change(const nf_taint *c, u32 node, nf_explanation *explanation);
// The load that a value is from, if it is no member of the output's.
bool nf_find_intruder(const nf_taint *c, nf_spot value, nf_explanation *explanation);

// Of a comparison or a choice that has the winner for one operand: the other. None for a test of
// the winner alone.
nf_spot nf_rival(const nf_taint *c, u32 node);
// What a value was kept against at a node, and at which node: a branch has a comparison before it.
nf_spot nf_beaten_at(const nf_taint *c, nf_spot at, u32 *node);

#endif
