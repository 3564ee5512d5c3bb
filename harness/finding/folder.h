// Creates a finding and its folder.
#ifndef NF_FOLDER_H
#define NF_FOLDER_H

#include "harness/finding/finding.h"

// Takes over the witness and the map, writes the folder and reports the finding. NULL on failure.
nf_finding *nf_findings_add(nf_findings *findings, const nf_target_desc *target,
                            nf_witness *witness, nf_rate rate, double seconds, json_t *map,
                            nf_error *error);

#endif
