// A program that shows a finding without nanfuzz.
#ifndef NF_REPRO_H
#define NF_REPRO_H

#include "harness/findings/finding.h"

// Writes it and what it needs into the finding's folder, and sets `repro` and `repro_command`.
bool nf_repro_write(nf_finding *finding, const nf_choices *choices, nf_error *error);

// repro_program.c: all of the source after the target's own text.
void nf_put_repro_program(FILE *out, const nf_finding *finding);
// repro_python.c: the whole of nf_repro_write, for a Python target.
bool nf_repro_write_python(nf_finding *finding, nf_error *error);
// repro_check.c: a C expression in `got` and `got_index`, true for the results that are allowed.
void nf_put_allowed(FILE *out, const nf_finding *finding);

#endif
