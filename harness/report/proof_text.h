// What a run has proved, for people. A proof is one of the JSON's "proofs".
#ifndef NF_PROOF_TEXT_H
#define NF_PROOF_TEXT_H

#include "harness/base/json.h"
#include "harness/base/text.h"

// [[1, 4], [7, 7]] as 1:4,7; past a few ranges, the rest are counted. The caller frees it.
char *nf_ranges_text(const json_t *ranges);
void nf_put_proof(FILE *out, const json_t *proof);
// The page's section, with the latest proof of each target, op and dtype.
void nf_put_proofs_html(FILE *out, const json_t *runs);

#endif
