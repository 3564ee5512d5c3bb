// A known finding's chart records at which of a fixed grid of shapes and positions its values
// failed when it was found. If a cell passed then and fails on a later run, that is a new fault,
// however much it looks like the known one.
#ifndef NF_CHART_H
#define NF_CHART_H

#include "harness/finding/known.h"

// {"device": "CPU", "1x2": "x.", ...}: x fails and . passes. NULL if the values cannot be moved.
json_t *nf_chart_draw(const nf_shrink_budget *budget, const nf_target_desc *target,
                      const nf_case *sample);
// Sets *found to the first cell that newly fails, or to NULL. False if the target cannot be tested.
bool nf_chart_check(const nf_shrink_budget *budget, const nf_target_desc *target,
                    const nf_known_entry *entry, nf_witness **found);

#endif
