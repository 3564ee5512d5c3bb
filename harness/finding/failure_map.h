// Where else a minimized failure shows: its values at other lengths and positions.
#ifndef NF_FAILURE_MAP_H
#define NF_FAILURE_MAP_H

#include "harness/base/json.h"
#include "harness/search/minimize.h"

// [{"length": 513, "positions": [0, ..., 512], "fails": "....x"}, ...], of calls that were made.
// NULL for a failure that moving its values would say nothing about.
json_t *nf_map_failures(nf_trial *trial, const nf_witness *witness, double deadline);

#endif
