// A finding for programs.
#ifndef NF_RECORD_H
#define NF_RECORD_H

#include "harness/findings/finding.h"

// For --json.
json_t *nf_finding_to_json(const nf_finding *finding);
// finding.json: that, and what a report needs to draw it and merge it.
json_t *nf_finding_record(const nf_finding *finding);

#endif
