// Whether two failures are likely to have one cause.
#ifndef NF_IDENTITY_H
#define NF_IDENTITY_H

#include "harness/base/json.h"
#include "harness/finding/traits.h"
#include "harness/search/minimize.h"

// A failure, as it is with the plainest values that still fail.
typedef struct {
  nf_verdict verdict;
  nf_traits traits;
  bool is_of_a_slice, is_racy, needs_total;
  uint32_t cause;
  uint32_t site; // as nf_site_of gives it
} nf_fault;

nf_fault nf_fault_of(const nf_witness *witness);
// Whether `b` belongs to `a` by its line: one that is at fault itself, or on which both show in one
// way at about one length.
bool nf_has_same_site(nf_fault a, nf_fault b);
bool nf_same_fault(nf_fault a, nf_fault b);
// Whether a fault that needs a total size would fail `other` too. For a case that is not minimized,
// whose own least size is unknown.
bool nf_is_past_total(nf_fault cause, nf_fault other);

// For finding.json, so that the findings of several runs can be merged. The list only grows.
json_t *nf_fault_to_json(nf_fault fault);
nf_fault nf_fault_from_json(const json_t *list);

#endif
