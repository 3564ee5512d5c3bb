// Finds out what a target does for each rule of a contract. For each, it makes some calls that
// turn on that rule alone, and takes the strictest setting under which the verdict passes them all.
#ifndef NF_PROBE_H
#define NF_PROBE_H

#include "harness/base/json.h"
#include "harness/execute/tally.h"

// Adds the settings to `contract`, a contract file, and to `rules` one of these for each:
// {"rule", "behaviour", "witnesses": [{"text", "case"}]}. False if the target cannot be tested.
bool nf_probe(const nf_setup *setup, json_t *contract, json_t *rules, nf_tally *tally,
              nf_error *error);

#endif
