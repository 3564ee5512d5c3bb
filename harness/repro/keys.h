// A finding, as the keys of program.c.in and script.py.in.
#ifndef NF_KEYS_H
#define NF_KEYS_H

#include "harness/findings/finding.h"

json_t *nf_repro_keys(const nf_finding *finding);

#endif
