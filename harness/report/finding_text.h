// A finding for a terminal and for a tracker. The caller frees the results.
#ifndef NF_FINDING_TEXT_H
#define NF_FINDING_TEXT_H

#include "harness/finding/finding.h"

// Lines for the forms that were merged into it, beside its own: `most` of them, and a count of the
// rest.
char *nf_finding_forms(const nf_finding *finding, int most);
char *nf_finding_text(const nf_finding *finding);
// report.md
char *nf_finding_page(const nf_finding *finding, const nf_target_desc *asked);
// A line for a log, with a command that needs none of the finding's files.
char *nf_finding_recipe(const nf_finding *finding, const nf_target_desc *asked);
// The nanfuzz command that runs its case again, from the folder where this run was started.
char *nf_replay_command(const nf_finding *finding, const nf_target_desc *asked);
// The winner's path, a step to a line; empty where there is none.
char *nf_path_text(const nf_finding *finding);

#endif
