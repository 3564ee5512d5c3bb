// A routine, prepared for running all paths through it together.
#ifndef NF_FLOW_H
#define NF_FLOW_H

#include "harness/runner/symbolic/meaning.h"
#include "harness/runner/trace/step.h"

typedef enum {
  NF_STEP_COMPUTES,
  NF_STEP_JUMPS, // or returns
  NF_STEP_TRAPS,
  NF_STEP_LOADS,
  NF_STEP_STORES,
  NF_STEP_UPDATES,
  NF_STEP_EXCHANGES, // within a warp
  NF_STEP_VOTES,     // within a block
  NF_STEP_CALLS,
  NF_STEP_IS_IDLE,      // a hint or a fence
  NF_STEP_ACTS,         // it waits or copies, which it can do only if no data decides that
  NF_STEP_READS_ANY,    // a clock, or the like
  NF_STEP_IS_UNMODELLED // for a proof
} nf_step_role;

typedef struct {
  nf_step_role role;
  nf_meaning meaning;
  bool only_moves; // its result is one of its operands
  int sources[4];  // the entry of `uses` for each operand after the result, or -1
  // Paths run in the order of `rank`, so that those that will meet do. One that jumps back to this
  // step waits for the rest of its loop, which ends at `loop_end`.
  int rank, loop_end;
  bool is_meeting; // paths can part just before it, or meet at it
  // For such a step, the registers that may still be read.
  u32 *live;
  int live_count;
} nf_flow_step;

typedef struct {
  const nf_code *code;
  nf_flow_step *steps; // and one more for the end
  u8 *widths;          // of the registers
  bool *is_read;
  int most_live;
} nf_flow;

const nf_flow *nf_flow_of(nf_ptx_routine *routine);
// The entry of `uses` for an item of an operand that is a register or a constant, or -1.
int nf_find_use(const nf_step *s, int operand, int item);

#endif
