// A failure in words. The caller frees the results.
#ifndef NF_FAILURE_TEXT_H
#define NF_FAILURE_TEXT_H

#include "harness/base/text.h"
#include "harness/case/input_text.h"
#include "harness/search/witness.h"

// The expected and the actual result, such as "nan at 512" and "0 at 0".
char *nf_describe_expected(const nf_witness *witness, const nf_contract *contract);
char *nf_describe_got(const nf_witness *witness);
// What the case holds beyond ordinary numbers: "nan", "inf", "magnitude" and "shape".
void nf_add_needs(const nf_witness *witness, nf_words *needs);
// Of two targets, whose result the contract allows: "the first", "the second", "both" or "neither".
const char *nf_reference_side(const nf_failure *failure);

#endif
