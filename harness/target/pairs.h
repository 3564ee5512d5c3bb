// The targets of `nanfuzz diff`: each pairs a target of the first TARGET with one of the second.
#ifndef NF_PAIRS_H
#define NF_PAIRS_H

#include "harness/target/catalog.h"

// Replaces the targets of two TARGETs with pairs of them.
bool nf_catalog_pair(nf_catalog *catalog, nf_error *error);

#endif
