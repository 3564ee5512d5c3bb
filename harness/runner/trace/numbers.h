// Reads the nodes of a trace as floats, and computes each again in f64 from the same inputs.
#ifndef NF_NUMBERS_H
#define NF_NUMBERS_H

#include "harness/runner/trace/taint.h"

// A float in a node, which may hold several.
typedef struct {
  nf_byte at;
  nf_dtype type;
} nf_float;

typedef struct {
  const nf_taint *t;
  u32 (*origins)[NF_NODE_BYTES]; // of each byte, past all moves: a node and a byte of it
  double (*shadows)[2];          // of each float that a node computes
} nf_numbers;

nf_numbers nf_numbers_of(const nf_taint *t);
void nf_numbers_free(nf_numbers *numbers);

// The same float in the node that made it: by arithmetic, as a constant, or by a first load.
nf_float nf_origin_of(const nf_numbers *numbers, nf_float x);
// The floats that the node computed this one from, or compared. Returns how many.
int nf_operands_of(const nf_numbers *numbers, nf_byte result, nf_float operands[NF_NODE_INPUTS]);
double nf_value_of(const nf_numbers *numbers, nf_float x);
double nf_shadow_of(const nf_numbers *numbers, nf_float x);

#endif
