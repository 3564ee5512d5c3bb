// A call of an op that does arithmetic, in a form that is easy to edit.
#ifndef NF_DRAFT_H
#define NF_DRAFT_H

#include "harness/case/domains.h"
#include "harness/case/extras.h"

typedef struct {
  nf_spec spec;
  nf_number *numbers[NF_MOST_INPUT_TENSORS]; // by the signature's tensors, in row-major order
} nf_draft;

// A call that has an `x` gets contiguous rows.
nf_draft nf_draft_of(const nf_input *input);
nf_draft nf_draft_copy(const nf_draft *from);
// Brings each tensor into its domain first.
nf_input nf_draft_input(nf_draft *draft);
void nf_draft_free(nf_draft *draft);
// `binding` must be that of the draft's spec.
nf_values nf_draft_values(const nf_draft *draft, const nf_binding *binding, int tensor);

// A copy without a span of one size, in every tensor that has it. Labels, lengths and offsets that
// count along that size follow their elements. False if no such call is legal.
bool nf_draft_cut(const nf_draft *from, int param, nf_span cut, nf_draft *to);
// A copy with the sizes of `spec`. Where those are larger, the values repeat.
nf_draft nf_draft_repeated(const nf_draft *from, const nf_spec *spec);

#endif
