// What the minimizer's passes share. A pass only proposes; a proposal is taken if it is simpler,
// within the target's limits, and fails in the same way.
#ifndef NF_SHRINK_H
#define NF_SHRINK_H

#include "harness/search/witness.h"

enum { NF_SMALL_CASE = 32 }; // elements

typedef struct {
  nf_trial *trial;
  nf_witness *best;
  int which, part; // the call that is being shrunk, and its input: x, but for passes on values
  bool cold;
  nf_keeping keeping;
  double deadline;
  bool stopped; // by the deadline or an error
  bool broken;
  bool has_lost_a_class; // by a step that was otherwise no simpler, which none may undo
  nf_error *error;
  int64_t steps;
  uint64_t *rejected; // hashes of proposals that were run in vain
  nf_outcome outcome;
} nf_shrink;

static inline nf_input *nf_shrink_input(const nf_shrink *s) {
  return nf_part(&s->best->c.calls[s->which], s->part);
}
// The slice that failed, or -1.
static inline int64_t nf_shrink_slice(const nf_shrink *s) {
  return s->which == s->best->c.before && !s->part ? s->best->failure.slice : -1;
}

nf_shrink nf_shrink_begin(const nf_effort *effort, nf_witness *witness, nf_keeping keeping);
// False if the target can no longer be tested.
bool nf_shrink_end(nf_shrink *s);

// Each of these takes over the proposal, which gets the current extras if it has none.
// Pointers into the current input do not outlive success.
bool nf_shrink_try(nf_shrink *s, nf_input proposal);
// Runs the case with this input in its place, and takes no step. NULL if it was not run.
const nf_outcome *nf_shrink_run(nf_shrink *s, nf_input proposal);

// The same, for the whole case.
bool nf_shrink_try_case(nf_shrink *s, nf_case proposal);
// Once a step has been taken in another call, a proposal that was run in vain may do.
void nf_shrink_forget(nf_shrink *s);
// The place of a value in the table of specials; others come after all of them.
int nf_value_cost(const nf_spec *spec, nf_bits x);

#endif
