// Minimizes a failure without letting a new fault shrink into a known one, and be hidden by it.
#ifndef NF_DISTIL_H
#define NF_DISTIL_H

#include "harness/finding/finding.h"

// The witness has so far been shrunk only with NF_KEEP_VALUE_CLASSES. It becomes the case to
// report, which is a known one only if that explains the failure. *form is the smallest case with
// the original's kinds of special value, or NULL if that is the witness. The caller frees it.
bool nf_distil(const nf_shrink_budget *budget, const nf_known *known, const nf_target_desc *target,
               nf_witness *witness, nf_witness **form);

#endif
