// Gives a finding its folder, and keeps that up to date.
#ifndef NF_STORE_H
#define NF_STORE_H

#include "harness/findings/finding.h"

// Takes over the witness and the map, writes the folder and announces it. NULL if it cannot be
// written.
nf_finding *nf_findings_add(nf_findings *findings, const nf_testee *target, nf_witness *witness,
                            nf_rate rate, double seconds, json_t *map, nf_error *error);
// Brings the reports up to date with what was merged since.
bool nf_findings_rewrite(const nf_findings *findings, nf_error *error);

#endif
