#include "harness/minimize/witness.h"

nf_witness *nf_witness_copy(const nf_witness *witness) {
  nf_witness *copy = memcpy(nf_alloc(sizeof *copy), witness, sizeof *copy);
  copy->c = nf_case_copy(&witness->c);
  return copy;
}

void nf_witness_free(nf_witness *witness) {
  if (witness)
    nf_case_free(&witness->c);
  free(witness);
}
