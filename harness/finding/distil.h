// Minimizes a failure so that a known finding cannot take in a new one.
#ifndef NF_DISTIL_H
#define NF_DISTIL_H

#include "harness/finding/finding.h"

// Starts from a witness whose nature has been kept so far. Leaves in it the case to report: a known
// one only if that explains it. *form is then the least case of its own nature, if that is another
// one; the caller frees it.
bool nf_distil(const nf_effort *effort, const nf_known *known, const nf_target_desc *target,
               nf_witness *witness, nf_witness **form);

#endif
