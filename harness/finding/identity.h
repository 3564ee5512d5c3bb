// Decides when two failures are one finding, and what that finding's id is.
//
// The first of these rules that applies decides.
//
//  1. A violation never joins a hazard, and a race never joins a mere wrong result.
//  2. Crashes, errors, races and reads outside have a cause: a hash of their message and its lines.
//     Different causes are different findings, unless two races have the same unordered read.
//  3. Failures that one known entry covers are one. So are two of one kind that come and go, as
//     each shrinks to another case every time.
//  4. Two failures on one line are one if that line is at fault itself. If a fault only shows
//     there, they must also have about the same shape, unless the later is a read outside.
//  5. Failures of different kinds are compared further only if both were minimized.
//  6. Equal causes that name a line are one. So are two results that depend on thread order.
//     For arithmetic, a failure of about a finding's size joins it if it needs the same special
//     values; or more of them, if it has the finding's kind or the finding needs an unusual shape.
//  7. Otherwise they need the same family of ops, the same special values, layouts of which one
//     includes the other, and no two different lines at fault. Then they are one if:
//     - both need strides, since a wrong address reads whatever is there at any size; or
//     - both need a total size, and the totals are within 10%; or
//     - they have one kind, and their lengths and row counts are within a factor of two; or
//     - they have different kinds, and need the same unusual shape.
//  8. A case that was not minimized joins a finding of its kind that needs a smaller total size.
#ifndef NF_IDENTITY_H
#define NF_IDENTITY_H

#include "harness/finding/traits.h"
#include "harness/search/witness.h"
#include "harness/target/description.h"

// What those rules look at.
typedef struct {
  nf_verdict verdict; // with the plainest values that still fail
  nf_traits traits;   // likewise
  bool is_of_a_slice, is_racy, needs_total;
  uint32_t cause;
  uint32_t line;    // a hash of the source line where it went wrong, or 0
  bool is_at_fault; // that line has the fault, and does not merely show its effect
  // The fields below are not saved in finding.json, as they can change during a run.
  nf_verdict reported;
  bool is_minimal, is_flaky, is_replayed, is_regression;
} nf_fault;

nf_fault nf_fault_of(const nf_witness *witness);
// From `where`, as nf_locate gives it.
void nf_fault_set_line(nf_fault *fault, const json_t *where);

// Whether a new failure of the same target belongs to a finding of this run.
bool nf_joins(nf_fault finding, nf_fault failure, bool share_known_entry);
// The same for two findings of different runs, of which neither comes first.
bool nf_are_one_finding(nf_fault a, nf_fault b);

// Its kind, and a hash of its target, device, contract and case.
void nf_finding_id(const nf_target_desc *target, const nf_witness *witness, char id[48]);

// For finding.json, so that several runs can be merged. New fields go at the end of the list.
json_t *nf_fault_to_json(nf_fault fault);
nf_fault nf_fault_from_json(const json_t *list);

#endif
