// Finds the contract that best explains a target's results on seeded cases, for any op.
#ifndef NF_PROBE_FIT_H
#define NF_PROBE_FIT_H

#include "harness/base/json.h"
#include "harness/execute/tally.h"

// As nf_probe, with a trial that has been started.
bool nf_fit_contract(nf_trial *trial, json_t *contract, json_t *rules, nf_tally *tally,
                     nf_error *error);

#endif
