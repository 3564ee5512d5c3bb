// A failure in words. The caller frees the results.
#ifndef NF_DESCRIBE_H
#define NF_DESCRIBE_H

#include "harness/known/known.h"

// "shape [1, 513], axis 1: all 0, but x[0, 512] = nan". With many values, those of `slice`.
char *nf_describe_input(const nf_input *input, int64_t slice);
// "nan at 512", and "0 at 0".
char *nf_describe_expected(const nf_witness *witness, const nf_contract *contract);
// Its kind and its case, and whatever else it covers.
char *nf_describe_entry(const nf_known_entry *entry);
char *nf_describe_got(const nf_witness *witness);
// Of two targets, whose result the contract allows: "the first", "the second", "both" or "neither".
const char *nf_reference_side(const nf_failure *failure);
// x or an extra, as a target gets it.
typedef struct {
  const char *name;
  const nf_input *input;
  nf_view view;
} nf_named_input;

nf_named_input nf_named_part(const nf_input *input, int part);
// "x[0, 512]", for a position in slice order.
void nf_put_element_name(FILE *out, const nf_named_input *named, int64_t position);

#endif
