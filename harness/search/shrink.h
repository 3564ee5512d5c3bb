// What the minimizer's passes share. A pass only proposes; a proposal is taken if it is simpler,
// within the target's limits, and fails in the same way.
#ifndef NF_SHRINK_H
#define NF_SHRINK_H

#include "harness/search/witness.h"

enum { NF_SMALL_CASE = 32 }; // elements

typedef struct {
  nf_trial *trial;
  nf_witness *best;
  int which, part; // the call being shrunk, and its input: 0 (x) except in passes on values
  bool cold;
  nf_keeping keeping;
  double deadline;
  bool stopped; // by the deadline or an error
  bool broken;
  bool has_lost_a_class; // a step removed a class of special value, which must not return
  nf_error *error;
  int64_t steps;
  uint64_t *rejected; // hashes of proposals that have already been run
  nf_outcome outcome;
} nf_shrink;

static inline nf_input *nf_shrink_input(const nf_shrink *s) {
  return nf_part(&s->best->c.calls[s->which], s->part);
}
// The slice that failed, or -1.
static inline int64_t nf_shrink_slice(const nf_shrink *s) {
  return s->which == s->best->c.before && !s->part ? s->best->failure.slice : -1;
}

nf_shrink nf_shrink_begin(const nf_shrink_budget *budget, nf_witness *witness, nf_keeping keeping);
// False if the target can no longer be tested.
bool nf_shrink_end(nf_shrink *s);

// These take ownership of the proposal. If it has only x, it gets the call's other inputs. Pointers
// into the current input are invalid once a proposal has been taken.
bool nf_shrink_try(nf_shrink *s, nf_input proposal);
// Runs the case with this input in its place, and takes no step. NULL if it was not run.
const nf_outcome *nf_shrink_run(nf_shrink *s, nf_input proposal);

// As nf_shrink_try, for a whole case.
bool nf_shrink_try_case(nf_shrink *s, nf_case proposal);
// Forgets the rejected proposals, which may succeed after a step in another call of the case.
void nf_shrink_forget(nf_shrink *s);
// The index of a value in the table of special values. Other values cost more than all of those.
int nf_value_cost(const nf_spec *spec, nf_bits x);

#endif
