// A program that shows a finding without nanfuzz.
#ifndef NF_REPRO_H
#define NF_REPRO_H

#include "harness/finding/finding.h"

// Writes the program and its files to the finding's folder, and sets `repro` and `repro_command`.
bool nf_repro_write(nf_finding *finding, const nf_target_desc *asked, nf_error *error);

#endif
