// A finding as JSON.
#ifndef NF_FINDING_JSON_H
#define NF_FINDING_JSON_H

#include "harness/finding/finding.h"

// For --json.
json_t *nf_finding_to_json(const nf_finding *finding);
// For finding.json: the same, with what a report needs to draw the finding and merge it.
json_t *nf_finding_record(const nf_finding *finding);

#endif
