// Fuzzes one target: starts the engines, and turns the failures they report ("hits") into findings.
#ifndef NF_CAMPAIGN_H
#define NF_CAMPAIGN_H

#include "harness/finding/finding.h"
#include "harness/search/plan.h"

// A campaign runs in turns, shared out among the targets. It has processes only during a turn.
typedef struct nf_campaign nf_campaign;

nf_campaign *nf_campaign_open(const nf_target_desc *target, const nf_plan *plan,
                              nf_findings *findings);
// Searches for `seconds`, or with 0 until the plan's cases are done; then minimizes failures for up
// to `grace` seconds more. *used is the time for both, without that for loading the target. False
// if the target cannot be tested.
bool nf_campaign_turn(nf_campaign *campaign, double seconds, double grace, double *used,
                      nf_error *error);
nf_campaign_result nf_campaign_so_far(const nf_campaign *campaign);
void nf_campaign_close(nf_campaign *campaign);

#endif
