// Fuzzes one target: starts the engines, and turns their hits into findings while they go on.
#ifndef NF_CAMPAIGN_H
#define NF_CAMPAIGN_H

#include "harness/finding/finding.h"
#include "harness/search/plan.h"

// It lasts over several turns, and has processes only during one.
typedef struct nf_campaign nf_campaign;

nf_campaign *nf_campaign_open(const nf_target_desc *target, const nf_plan *plan,
                              nf_findings *findings);
// Searches for `seconds`, or with 0 until the plan's cases are done; and examines what it found for
// up to `grace` more. Sets *used to all of that; loading the target is apart. False if the target
// cannot be tested.
bool nf_campaign_turn(nf_campaign *campaign, double seconds, double grace, double *used,
                      nf_error *error);
// All that it has done so far.
nf_campaign_result nf_campaign_so_far(const nf_campaign *campaign);
void nf_campaign_close(nf_campaign *campaign);

#endif
