// A finding as text, for a terminal or a bug tracker. The caller frees the results.
#ifndef NF_FINDING_TEXT_H
#define NF_FINDING_TEXT_H

#include "harness/finding/finding.h"

// A line for each variant that was merged into the finding, up to `most`, and a count of the rest.
char *nf_finding_forms(const nf_finding *finding, int most);
char *nf_finding_text(const nf_finding *finding);
// report.md
char *nf_finding_page(const nf_finding *finding, const nf_target_desc *asked);
// A line for a log, with a command that needs none of the finding's files.
char *nf_finding_log_command(const nf_finding *finding, const nf_target_desc *asked);
// The nanfuzz command that runs its case again, from the folder where this run was started.
char *nf_replay_command(const nf_finding *finding, const nf_target_desc *asked);
// The steps that the right element took through the kernel, one a line; or empty.
char *nf_path_text(const nf_finding *finding);

#endif
