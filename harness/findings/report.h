// A finding for a terminal, for a tracker, and for programs. The caller frees the results.
#ifndef NF_REPORT_H
#define NF_REPORT_H

#include "harness/findings/finding.h"

char *nf_finding_text(const nf_finding *finding);
// report.md
char *nf_finding_page(const nf_finding *finding, const nf_choices *choices);
json_t *nf_finding_to_json(const nf_finding *finding);
// The nanfuzz command that runs its case again, from the folder where this run was started.
char *nf_replay_command(const nf_finding *finding, const nf_choices *choices);

#endif
