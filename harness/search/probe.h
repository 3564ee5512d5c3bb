// Finds out how a target behaves under each rule of a contract. It makes calls whose results depend
// on that rule alone, and takes the strictest setting that allows all of those results.
#ifndef NF_PROBE_H
#define NF_PROBE_H

#include "harness/base/json.h"
#include "harness/execute/tally.h"

// Adds the settings to `contract`, a contract file's JSON, and to `rules` an entry for each rule:
// {"rule", "behaviour", "witnesses": [{"text", "case"}]}. False if the target cannot be tested.
bool nf_probe(const nf_setup *setup, json_t *contract, json_t *rules, nf_tally *tally,
              nf_error *error);

#endif
