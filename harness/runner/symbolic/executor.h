// Runs a call's kernels with every element of the input unknown, and all else as it is.
#ifndef NF_EXECUTOR_H
#define NF_EXECUTOR_H

#include "harness/runner/symbolic/result.h"

// Contiguous elements in the host's memory.
typedef struct {
  const uint8_t *start;
  int64_t count;
  int size;
} nf_elements;

typedef struct {
  nf_elements x, partners, offsets, value, index; // those that the call lacks have no elements
  int64_t length;                                 // of a slice
} nf_symbolic_call;

// The call is made between these two.
void nf_symbolic_begin(const nf_symbolic_call *call, nf_symbolic_result *result);
void nf_symbolic_end(void);

#endif
