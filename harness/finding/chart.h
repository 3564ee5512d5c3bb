// A known finding's chart: at which of a fixed set of shapes and positions its values failed when
// it was found. A cell that passed then and fails now is a new fault, however much it looks like
// the old.
#ifndef NF_CHART_H
#define NF_CHART_H

#include "harness/finding/known.h"

// {"device": "CPU", "1x2": "x.", ...}; NULL for a case whose values cannot be moved about.
json_t *nf_chart_draw(const nf_effort *effort, const nf_target_desc *target, const nf_case *sample);
// Sets *found to the first such cell, or to NULL. False if the target cannot be tested.
bool nf_chart_check(const nf_effort *effort, const nf_target_desc *target,
                    const nf_known_entry *entry, nf_witness **found);

#endif
