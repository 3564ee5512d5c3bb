// What the minimizer's passes share. A pass only proposes; a proposal is taken if it is simpler,
// within the target's limits, and fails in the same way.
#ifndef NF_SHRINK_H
#define NF_SHRINK_H

#include "harness/minimize/minimize.h"

enum { NF_SMALL_CASE = 32 }; // elements

typedef struct {
  nf_trial *trial;
  nf_witness *best;
  int which; // the call that is being shrunk
  bool cold;
  nf_keeping keeping;
  double deadline;
  bool stopped; // by the deadline or an error
  bool broken;
  nf_error *error;
  int64_t steps;
  uint64_t *rejected; // hashes of proposals that were run in vain
  nf_outcome outcome;
} nf_shrink;

static inline const nf_input *nf_shrink_input(const nf_shrink *s) {
  return &s->best->c.calls[s->which];
}
// The slice that failed, or -1.
static inline int64_t nf_shrink_slice(const nf_shrink *s) {
  return s->which == s->best->c.before ? s->best->failure.slice : -1;
}

nf_shrink nf_shrink_begin(const nf_effort *effort, nf_witness *witness, nf_keeping keeping);
// False if the target can no longer be tested.
bool nf_shrink_end(nf_shrink *s);

// Each of these takes over the proposal. Pointers into the current input do not outlive success.
bool nf_shrink_try(nf_shrink *s, nf_input proposal);
// Runs the case with this input in its place, and takes no step. NULL if it was not run.
const nf_outcome *nf_shrink_run(nf_shrink *s, nf_input proposal);

// shrink_values.c
void nf_shrink_to_essentials(nf_shrink *s);
void nf_shrink_values(nf_shrink *s);
void nf_shrink_positions(nf_shrink *s);
void nf_find_plain_form(nf_shrink *s);
// The place of a value in the table of specials; others come after all of them.
int nf_value_cost(const nf_spec *spec, nf_bits x);

// shrink_layout.c
void nf_shrink_layout(nf_shrink *s);
// The view with one dim changed, and strides that keep their order, signs and gaps.
nf_view nf_view_resized(const nf_view *view, int axis, int64_t size);

// shrink_sizes.c. `every_length` adds the slow search.
void nf_shrink_to_window(nf_shrink *s);
void nf_shrink_to_one_slice(nf_shrink *s);
void nf_shrink_sizes(nf_shrink *s, bool every_length);
void nf_state_boundary(nf_shrink *s);
bool nf_total_decides(nf_shrink *s);

#endif
