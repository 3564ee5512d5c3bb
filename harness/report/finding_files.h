// The repro, report.md, known.json and finding.json in a finding's folder.
#ifndef NF_FINDING_FILES_H
#define NF_FINDING_FILES_H

#include "harness/finding/finding.h"

// Leaves the finding's `repro` NULL if it fails.
bool nf_finding_write(const nf_findings *findings, nf_finding *finding, nf_error *error);
// Writes the reports of each finding that has changed since they were written.
bool nf_findings_rewrite(const nf_findings *findings, nf_error *error);

#endif
