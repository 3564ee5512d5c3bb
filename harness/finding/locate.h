// Finds the source line at which a case goes wrong, by a traced run on the CPU runner.
#ifndef NF_LOCATE_H
#define NF_LOCATE_H

#include "harness/search/witness.h"
#include "harness/target/catalog.h"

// It has a worker of its own, for the target that it was last asked about.
typedef struct {
  nf_catalog *catalog;
  struct nf_located *targets;
  nf_trial trial;
  uint64_t last_question;
  json_t *last_answer;
} nf_locator;

// `where`, as docs/formats.md has it, with its "path"; or NULL. It lasts until the next call.
json_t *nf_locate(nf_locator *locator, const nf_target_desc *target, const nf_witness *witness);
// Does what would make a first nf_locate slow: it builds a GPU target for the CPU runner, and loads
// a Python one. False if there was nothing to do.
bool nf_locator_prepare(nf_locator *locator, const nf_target_desc *target);
void nf_locator_free(nf_locator *locator);

#endif
