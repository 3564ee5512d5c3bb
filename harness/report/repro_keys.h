// The values of a finding that fill in the repro templates, program.c.in and script.py.in.
#ifndef NF_REPRO_KEYS_H
#define NF_REPRO_KEYS_H

#include "harness/finding/finding.h"

json_t *nf_repro_keys(const nf_finding *finding);

#endif
